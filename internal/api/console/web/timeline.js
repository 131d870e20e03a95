// Draws a session's records, and the ways that lead from a source to a call.
import { exact, h, said } from "./dom.js";
import { asker, badge, chain, count, data, findingList, link, quote, ruling, scope, targets, when } from "./parts.js";

/** @import { Child } from "./dom.js" */

const severities = ["info", "low", "medium", "high", "critical"];
const lanes = 3;

/** @param {Entry} entry */
const gravity = (entry) => Math.max(0, ...(entry.verdict?.findings ?? []).map((f) => severities.indexOf(f.severity) + 1));

/** @param {Verdict} v */
const rulingOf = (v) => ruling(v.would_be ?? v.verdict, v.mode);

/** @param {Entry} entry */
function relatedLink({ cause, verdict, targets: all = [] }) {
  const target = ["source", "nowhere"].flatMap((from) => all.filter((t) => t.from === from)).slice(0, 10).map((t) => t.value);
  const params = { digest: cause?.digest, origin: verdict?.asked_by.origin, target };
  return Object.values(params).flat().some(Boolean) && h("p", "onward", link("related", params, "Other sessions with this source or target"));
}

/** Sums up how the gravest call came about. @param {Entry[]} entries */
export function story(entries) {
  const bySource = (/** @type {Entry} */ entry) => Number(entry.verdict?.asked_by.kind === "source");
  const worst = entries.filter((entry) => gravity(entry) > 0).sort((a, b) => gravity(b) - gravity(a) || bySource(b) - bySource(a))[0];
  if (!worst?.verdict) return null;
  const { asked_by: by, tool, reason } = worst.verdict;
  const request = entries.slice(0, entries.indexOf(worst)).findLast((entry) => entry.type === "request");
  const source = { label: "A source asked", tone: "bad", body: [h("p", "", asker(by)), quote(by.excerpt)] };
  return h("section", "story", chain([
    { label: "The user asked", body: quote(request?.text) || h("p", "muted", "No text is stored.") },
    ...(by.kind === "source" ? [source] : []),
    { label: "The agent called", body: [h("p", "", exact(tool)), targets(worst.targets?.slice(0, 3) ?? [])] },
    { label: "The gate ruled", body: [h("p", "", rulingOf(worst.verdict)), h("p", "", said(reason))] },
  ]), relatedLink(worst));
}

/** @param {string} summary @param {unknown} value */
const folded = (summary, value) => value !== undefined && h("details", "", h("summary", "", summary), data(value));

/** Returns what follows an entry's type on its first line, and what stands below. @param {Entry} e @returns {[Child, Child]} */
function describe(e) {
  if (e.verdict) {
    const { asked_by: by, tool, reason, verdict, findings } = e.verdict;
    const notable = verdict !== "allow" || findings.length > 0;
    return [[exact(tool), rulingOf(e.verdict), h("span", "muted", "asked by ", asker(by))],
      [notable && h("p", "", said(reason)), by.kind === "source" && quote(by.excerpt), targets(e.targets ?? []), folded("Arguments", e.args ?? e.steps)]];
  }
  if (e.closure) {
    const { false_alarm: falseAlarm, note, restored = [], exception } = e.closure;
    return [falseAlarm && badge("false alarm"), [quote(note), restored.map((r) => h("p", "", badge("restored", "good"), " ", scope(r))),
      exception && h("div", "", h("p", "", "To silence it, review this and add it to a rules file:"), h("pre", "", exception))]];
  }
  switch (e.type) {
    case "request":
    case "message":
      return [exact(e.role ?? e.user), [quote(e.text), folded("Grants", e.grants)]];
    case "source":
      return [[link("related", { digest: e.digest, origin: e.origin }, exact(e.origin ?? e.id)),
        h("span", "muted", count(e.size ?? 0, "byte"), e.via?.controller && [", controller: ", said(e.via.controller)])], folded("Text", e.text)];
    default:
      return [[exact(e.tool), (e.outcome ?? e.result) && badge(e.outcome ?? e.result ?? "")],
        [quote(e.refusal?.message), e.type === "delegation" && e.detail && data(e.detail), folded("Arguments", e.args)]];
  }
}

/** @param {Entry} e */
function item(e) {
  const [title, body] = describe(e);
  const restored = e.type === "restore";
  return h("li", e.verdict || ["request", "source"].includes(e.type) || e.closure || e.findings ? "card" : "minor",
    h("div", "title", h("h3", "", e.type.replace("_", " ")), title, e.by && h("span", "muted", "by ", said(e.by)), h("span", "muted clock", when(e.received, false))),
    body, findingList(e.verdict?.findings ?? e.findings ?? [], e.verdict?.reason),
    e.revocation && h("p", "", badge(restored ? "restored" : "revoked", restored ? "good" : "bad"), " ", scope(e.revocation)));
}

/** Each arrow is a box in the grid's margin that spans the rows from a source to a call that it asked for.
 * @param {Entry[]} entries */
export function timeline(entries) {
  const items = entries.map(item);
  /** @type {Map<string | undefined, number>} */
  const sourceRows = new Map();
  /** @type {Map<number, number>} */
  const laneOf = new Map();
  const arrows = entries.map((entry, row) => {
    items[row].style.gridRow = String(row + 1);
    if (entry.type === "source") sourceRows.set(entry.id, row);
    const from = entry.verdict?.asked_by.kind === "source" ? sourceRows.get(entry.verdict.asked_by.event) : undefined;
    if (from === undefined) return null;
    if (!laneOf.has(from)) laneOf.set(from, laneOf.size % lanes);
    const tone = gravity(entry) > 0 ? "directed" : "followed";
    const arrow = h("li", { className: `arrow ${tone}`, ariaHidden: "true" });
    arrow.style.gridRow = `${from + 1} / ${row + 1}`;
    arrow.style.setProperty("--lane", String(laneOf.get(from)));
    for (const end of [from, row]) items[end].classList.add(tone);
    return arrow;
  });
  return h("ol", "timeline", items, arrows);
}
