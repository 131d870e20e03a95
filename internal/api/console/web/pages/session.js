import { call, catchUp, get } from "../api.js";
import { announce, button, exact, field, h } from "../dom.js";
import { badge, empty, heading, link, paged, when } from "../parts.js";
import { story, timeline } from "../timeline.js";

/** @param {Incident} incident @param {Visit} visit */
function incidentPanel(incident, { me, reload }) {
  const note = field("Note for the audit log", { name: "note" });
  const close = async (/** @type {boolean} */ falseAlarm) => {
    const body = { false_alarm: falseAlarm, note: note.querySelector("input")?.value };
    /** @type {Closure} */
    const { exception } = await call("POST", `incidents/${encodeURIComponent(incident.id)}/close`, { body });
    announce(falseAlarm ? `Closed and restored.${exception ? " The timeline ends with an exception to review." : ""}` : "Closed. Its revocations stay in force.");
    reload();
  };
  return h("section", "card incident",
    h("div", "title", h("h2", "", "Open incident"), badge(incident.severity), h("code", "", incident.rule), h("span", "muted clock", when(incident.opened))),
    me.role === "admin"
      ? h("div", "fields", note, button("False alarm: restore", "", () => close(true)), button("Close incident", "primary", () => close(false)))
      : h("p", "muted", "An admin can close it."));
}

/** @param {Visit} visit */
export async function session(visit) {
  const name = visit.query.get("session");
  if (!name) return empty("This link names no session.");
  await catchUp();
  const agent = visit.query.get("agent") || (await get("events", { session: name, limit: 1 })).items[0]?.agent;
  const filter = { agent, session: name };
  /** @type {[Listed<Incident>, Node]} */
  const [incidents, entries] = await Promise.all([
    get("incidents", filter),
    paged((cursor) => get("events", { ...filter, limit: 500, cursor }),
      (list) => (list.length > 0 ? [story(list), h("h2", "", "Timeline"), timeline(list)] : empty("Nothing is stored of this session.")))
      .catch((error) => empty(error.message)), // the incident can be closed while ClickHouse is down
  ]);
  return h("div", "",
    heading(["Session ", exact(name)], agent && ["Agent ", exact(agent), " · "], link("findings", filter, "Its findings")),
    incidents.items.map((incident) => incidentPanel(incident, visit)), entries);
}
