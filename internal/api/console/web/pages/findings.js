import { asker, callLine } from "../calls.js";
import { exact, h, said } from "../dom.js";
import { filterForm, listing, oneOf, rarely, severityFilter, table, timeFilters, typed, withTotal } from "../lists.js";
import { badge, brief, count, dated, fates, heading, sessionLink } from "../parts.js";

const filters = [severityFilter, oneOf("Fate", fates), ...typed("Rule", "Agent"), ...rarely(...typed("Session", "User", "Tool", "Target")),
  ...timeFilters];

/** @param {StoredFinding} f */
const row = (f) => [
  badge(f.severity),
  [h("code", "", f.rule), h("p", "muted", said(brief(f.summary, 300)))],
  [f.tool ? callLine(f) : exact(brief(f.origin)), h("p", "muted", badge(f.fate), f.asked_by && [" asked by ", asker(f.asked_by)])],
  [f.session ? sessionLink(f, f.action) : f.agent, h("p", "muted", dated(f))],
];

/** @param {Visit} visit */
export async function findings(visit) {
  return h("div", "", heading("Findings", "What the rules noticed, newest first."), filterForm(visit, filters), await listing(visit, {
    path: "findings", filters, none: "The rules have noticed nothing.",
    load: withTotal("findings"), summary: ({ total = 0 }) => count(total, "finding"),
    draw: (/** @type {StoredFinding[]} */ items) =>
      table([["Severity", "96px"], ["Finding"], ["Call", "34%"], ["Session", "20%"]], items.map(row)),
  }));
}
