// Closing incidents, and the panel at the top of a session that has an open one.
import { call, get } from "./api.js";
import { callLine } from "./calls.js";
import { ask } from "./deciding.js";
import { announce, button, field, h, messageOf } from "./dom.js";
import { badge, count, sessionLink, when } from "./parts.js";
import { offerList } from "./revoking.js";
import { may } from "./roles.js";

/** The call that an incident's fate is about or, while the store is down, the one that opened it. @param {Incident} incident */
export const worstCall = ({ worst, tool, target }) =>
  tool && callLine(worst ?? { tool, targets: target ? [{ kind: "", value: target }] : [] });

/** Closes each as it was shown. The service refuses one that has become graver since.
 * @param {Visit} visit @param {Incident[]} incidents @param {boolean} falseAlarm */
export async function closeIncidents({ me, reload }, incidents, falseAlarm) {
  const act = async (/** @type {Record<string, string>} */ { note }) => {
    /** @type {unknown[]} */
    const refusals = [];
    for (const { id, version } of incidents) {
      const body = { false_alarm: falseAlarm, note, version };
      await call("POST", `incidents/${encodeURIComponent(id)}/close`, { body }).catch((error) => refusals.push(error));
    }
    return refusals;
  };
  const what = incidents.length === 1 ? "this incident" : count(incidents.length, "incident");
  const refusals = await ask(me, {
    title: falseAlarm ? `Close ${what} as a false alarm?` : `Close ${what}?`, verb: falseAlarm ? "Close and restore" : "Close", act,
    body: [
      h("ul", "plain subject", incidents.map((i) =>
        h("li", "", badge(i.severity), badge(i.fate), " ", worstCall(i), h("p", "", sessionLink(i))))),
      h("p", "", "What the rules revoked ", falseAlarm ? "is restored, so each session can send and pay again." : "stays revoked."),
      field("Note for the audit log", { name: "note" })],
  });
  if (!refusals) return;
  if (refusals.length > 0) announce(`${count(refusals.length, "incident")} stayed open. ${messageOf(refusals[0])}.`, "bad");
  else if (falseAlarm) announce("Closed and restored. Any exception to review is at the end of the timeline.");
  else announce("Closed. The revocations stay in force.");
  reload();
}

/** It needs no store, so an incident can be closed while ClickHouse is down. @param {Visit} visit @param {Incident} incident */
export async function incidentPanel(visit, incident) {
  /** @type {Listed<Offer>} */
  const offers = await get("block-offers", { incident: incident.id, since: incident.opened, severity: "high" })
    .catch(() => ({ items: [] }));
  return h("section", "card incident stack tight",
    h("div", "top",
      h("div", "", h("div", "title", h("h2", "", "Open incident"), badge(incident.severity), badge(incident.fate)),
        h("p", "muted", (incident.rules ?? [incident.rule]).join(", "), " · ", when(incident.opened)), h("p", "", worstCall(incident))),
      may(visit.me, "responder") && h("div", "buttons",
        button("False alarm…", "", () => closeIncidents(visit, [incident], true)),
        button("Close incident…", "primary", () => closeIncidents(visit, [incident], false)))),
    offerList(visit, offers.items, `incident ${incident.id}`),
    offers.next && h("p", "muted", "There are more. ", h("code", "", `whoasked incidents block --dry-run ${incident.id}`),
      " lists them all."));
}
