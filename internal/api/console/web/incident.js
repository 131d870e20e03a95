// The panel at the top of a session that has an open incident.
import { call, get } from "./api.js";
import { ask } from "./deciding.js";
import { announce, button, field, h } from "./dom.js";
import { badge, sessionLink, when } from "./parts.js";
import { offerList } from "./revoking.js";
import { may } from "./roles.js";

/** @param {Visit} visit @param {Incident} incident @param {boolean} falseAlarm */
async function close({ me, reload }, incident, falseAlarm) {
  const act = async (/** @type {Record<string, string>} */ { note }) => {
    // A session's incidents share one id, so a page left open could close one that nobody has seen.
    /** @type {Listed<Incident>} */
    const { items: [current] } = await get("incidents", { id: incident.id });
    if (current && (current.opened !== incident.opened || current.severity !== incident.severity)) throw new Error("The incident has changed since this page was drawn. Reload it first.");
    /** @type {Closure} */
    const { exception } = await call("POST", `incidents/${encodeURIComponent(incident.id)}/close`, { body: { false_alarm: falseAlarm, note } });
    announce(falseAlarm ? `Closed and restored.${exception ? " The timeline ends with an exception to review." : ""}` : "Closed. Its revocations stay in force.");
  };
  const effect = falseAlarm ? "What its rules revoked is restored, so the session can send and pay again." : "What its rules revoked stays revoked.";
  const body = [h("p", "subject", badge(incident.severity), " ", sessionLink(incident)), h("p", "", effect), field("Note for the audit log", { name: "note" })];
  if (await ask(me, { title: falseAlarm ? "Close this as a false alarm?" : "Close this incident?", verb: falseAlarm ? "Close and restore" : "Close", body, act })) reload();
}

/** It needs no store, so an incident can be closed while ClickHouse is down. @param {Visit} visit @param {Incident} incident */
export async function incidentPanel(visit, incident) {
  /** @type {Listed<Offer>} */
  const offers = await get("block-offers", { incident: incident.id, since: incident.opened, severity: "high" }).catch(() => ({ items: [] }));
  return h("section", "card incident stack tight",
    h("div", "top",
      h("div", "", h("div", "title", h("h2", "", "Open incident"), badge(incident.severity), badge(incident.fate)),
        h("p", "muted", (incident.rules ?? [incident.rule]).join(", "), " · ", when(incident.opened))),
      may(visit.me, "responder") && h("div", "buttons", button("False alarm…", "", () => close(visit, incident, true)), button("Close incident…", "primary", () => close(visit, incident, false)))),
    offerList(visit, offers.items, `incident ${incident.id}`),
    offers.next && h("p", "muted", "There are more. ", h("code", "", `whoasked incidents block --dry-run ${incident.id}`), " lists them all."));
}
