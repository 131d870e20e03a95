import { callLine } from "../calls.js";
import { h, said } from "../dom.js";
import { filterForm, listing, rarely, severityFilter, table, tabs, timeFilters, typed } from "../lists.js";
import { badge, brief, count, heading, link, when } from "../parts.js";

const filters = [severityFilter, ...typed("Rule", "Agent"), ...rarely(...typed("Session", "Tool", "Target")), ...timeFilters];

/** @param {Incident} i */
function row(i) {
  const { agent, session, closed } = i;
  const call = i.tool ? callLine({ tool: i.tool, targets: i.target ? [{ kind: "", value: i.target }] : [] }) : "Open the session";
  return [
    badge(i.severity), badge(i.fate),
    [link("session", { agent, session, at: closed && (i.call ?? i.calls?.[0]) }, call), h("p", "muted", (i.rules ?? [i.rule]).join(", "))],
    [`${agent} / `, said(brief(session, 60))],
    closed ? [when(closed.at), h("p", "muted", closed.false_alarm && [badge("false alarm"), " "], "by ", said(closed.by), closed.note && [": ", said(brief(closed.note))])] : when(i.opened),
  ];
}

/** @param {Visit} visit */
export async function incidents(visit) {
  const state = visit.query.get("state") || "open";
  return h("div", "", heading("Incidents", "Sessions with a high or critical finding."), tabs(visit, [["open", "Open"], ["closed", "Closed"]]), filterForm(visit, filters),
    await listing(visit, {
      path: "incidents", filters, params: { state }, every: state === "open" ? 10_000 : undefined, none: `No incident is ${state}.`,
      summary: ({ total = 0 }) => `${count(total, `${state} incident`)}, newest first`,
      draw: (/** @type {Incident[]} */ items) =>
        table([["Severity", "96px"], ["Worst fate", "130px"], ["First call"], ["Session", "22%"], [state === "open" ? "Opened" : "Closed", "210px"]], items.map(row)),
    }));
}
