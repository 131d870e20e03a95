import { button, h, said } from "../dom.js";
import { closeIncidents, worstCall } from "../incident.js";
import { filterForm, listing, oneOf, rarely, severityFilter, table, tabs, timeFilters, typed } from "../lists.js";
import { badge, brief, count, dated, fates, heading, link, when } from "../parts.js";
import { may } from "../roles.js";

const sorting = { name: "sort", label: "Order", options: [["", "worst first"], ["time", "newest first"]] };
const filters = [
  ...typed("Target", "Agent"), oneOf("Fate", fates), severityFilter, sorting, ...rarely(...typed("Rule", "Tool", "Session")),
  ...timeFilters,
];

/** @param {NonNullable<Incident["closed"]>} closed */
const closing = ({ at, false_alarm: falseAlarm, by, note }) =>
  [when(at), h("p", "muted", falseAlarm && [badge("false alarm"), " "], "by ", said(by), note && [": ", said(brief(note))])];

/** @param {Incident} i */
function row(i) {
  const { agent, session, closed, worst } = i;
  return [
    badge(i.severity), badge(i.fate),
    [link("session", { agent, session, at: i.call ?? i.calls?.[0] }, worstCall(i) || "Open the session"),
      h("p", "muted", (i.rules ?? [i.rule]).join(", "))],
    [`${agent} / `, said(brief(session, 60))],
    closed ? closing(closed) : dated({ received: i.opened, time: worst?.time === worst?.received ? undefined : worst?.time }),
  ];
}

/** @param {string} state @returns {Array<[string, string?]>} */
const columns = (state) =>
  [["Severity", "96px"], ["Fate", "150px"], ["Worst call"], ["Session", "18%"], [state === "open" ? "Opened" : "Closed", "210px"]];

/** Draws open incidents so that several can be closed together. @param {Visit} visit @param {Incident[]} items */
function selectable(visit, items) {
  const boxes = items.map((i) => h("input", { type: "checkbox", ariaLabel: `Select ${i.agent} / ${brief(i.session, 60)}` }));
  const all = h("input", { type: "checkbox", name: "all", onchange: () => boxes.forEach((box) => (box.checked = all.checked)) });
  const close = (/** @type {boolean} */ falseAlarm) => {
    const chosen = items.filter((_, n) => boxes[n].checked);
    if (chosen.length === 0) throw new Error("Select the incidents first.");
    return closeIncidents(visit, chosen, falseAlarm);
  };
  return [
    h("div", "top selection", h("label", "check", all, "Select all on this page"),
      h("div", "buttons", button("False alarms…", "", () => close(true)), button("Close selected…", "", () => close(false)))),
    table([["", "44px"], ...columns("open")], items.map((i, n) => [boxes[n], ...row(i)])),
  ];
}

/** @param {Visit} visit */
export async function incidents(visit) {
  const state = visit.query.get("state") || "open";
  const open = state === "open";
  const sort = open && !visit.query.get("sort") ? "worst" : "time";
  return h("div", "", heading("Incidents", "Sessions with a high or critical finding."),
    tabs(visit, [["open", "Open"], ["closed", "Closed"]]),
    filterForm(visit, filters.filter((filter) => open || filter !== sorting)),
    await listing(visit, {
      path: "incidents", filters: filters.filter((filter) => filter !== sorting), params: { state, sort },
      every: open ? 10_000 : undefined, none: `No incident is ${state}.`,
      summary: ({ total = 0 }) => `${count(total, `${state} incident`)}, ${sort === "worst" ? "worst" : "newest"} first`,
      draw: (/** @type {Incident[]} */ items) =>
        (open && may(visit.me, "responder") ? selectable(visit, items) : table(columns(state), items.map(row))),
    }));
}
