import { asker, callLine } from "../calls.js";
import { exact, h, said } from "../dom.js";
import { filterForm, listing, oneOf, rarely, severityFilter, table, timeFilters, typed, withTotal } from "../lists.js";
import { badge, brief, count, dated, fates, heading, scope, sessionLink } from "../parts.js";

const types = ["action", "request", "source", "decision", "message", "plan", "approval", "confirmation", "revocation", "restore",
  "incident_closed", "anomaly", "review", "refused"];
const filters = [
  { name: "text", label: "Words" }, ...typed("Tool", "Target", "User"), oneOf("Fate", fates),
  ...rarely(oneOf("Verdict", ["allow", "hold", "deny"]), oneOf("Mode", ["gated", "reported", "observed"]), oneOf("Type", types),
    severityFilter,
    ...typed("Agent", "Session", "Origin", "Rule", "Digest", "Passage")),
  ...timeFilters,
];

/** @param {Entry} e */
function gist(e) {
  if (e.verdict) return [callLine({ ...e, tool: e.verdict.tool }), h("p", "muted", "asked by ", asker(e.verdict.asked_by))];
  if (e.revocation) return scope(e.revocation);
  if (e.type === "source") return exact(brief(e.origin ?? e.id));
  const words = [e.outcome ?? e.result, e.detail?.change, e.detail?.name, e.by && `by ${e.by}`, e.type !== "policy" && e.text,
    e.refusal?.message, e.closure?.note];
  return [e.tool && [callLine(e), " "], said(brief(words.filter(Boolean).join(" "), 200))];
}

/** @param {Entry} e */
const row = (e) => [
  e.fate ? badge(e.fate) : h("span", "muted", e.type.replace("_", " ")), gist(e),
  [e.session ? sessionLink(e, e.action ?? e.id) : e.agent, e.user && h("p", "muted", "for ", said(brief(e.user)))], dated(e),
];

/** @param {Visit} visit */
export async function search(visit) {
  return h("div", "", heading("Search", "What is stored, the latest to arrive first. A call has one row, which says what became of it."),
    filterForm(visit, filters, "Search"),
    await listing(visit, {
      path: "events", filters, params: { folded: visit.query.get("type") ? "" : "true" }, none: "Nothing is stored yet.",
      load: withTotal("records"), summary: ({ total = 0 }) => count(total, "record"),
      draw: (/** @type {Entry[]} */ items) => table([["Record", "130px"], ["What"], ["Session", "24%"], ["Time", "200px"]], items.map(row)),
    }));
}
