// Draws a session's records, and the ways that lead from a source to a call.
import { argumentsOf, asker, changes, findingList, isChange, opinion, parentLink, someTargets } from "./calls.js";
import { exact, h, said } from "./dom.js";
import { badge, count, data, dated, excerpt, folded, link, quote, scope } from "./parts.js";

/** @import { Child } from "./dom.js" */

const lanes = 3;

/** @param {string} summary @param {unknown} value */
const foldedData = (summary, value) => value !== undefined && folded(summary, () => argumentsOf(value));

/** @param {Entry} e @param {Verdict} v @returns {[Child, Child]} */
function describeCall(e, { asked_by: by, tool, reason, verdict, would_be: ruling = verdict, findings }) {
  const notable = ruling !== "allow" || findings.length > 0;
  return [[link("session", { agent: e.agent, session: e.session, at: e.id ?? e.action }, exact(tool)), badge(e.fate),
    h("span", "muted", "asked by ", asker(by))],
    [notable && h("p", "", `Ruled ${ruling}. `, said(reason)), by.kind === "source" && quote(by.excerpt),
      e.evidence?.job && h("p", "muted", said(e.evidence.job.says)), someTargets(e.targets, 5),
      foldedData("Arguments", e.args ?? e.steps)]];
}

/** Returns what follows an entry's type on its first line, and what stands below.
 * @param {Entry} e @param {Entry | undefined} about the call that it follows, if that is drawn too @returns {[Child, Child]} */
function describe(e, about) {
  if (e.verdict) return describeCall(e, e.verdict);
  if (e.closure) {
    const { false_alarm: falseAlarm, note, restored = [], exception } = e.closure;
    return [falseAlarm && badge("false alarm"), [quote(note), restored.map((r) => h("p", "", badge("restored", "good"), " ", scope(r))),
      exception && h("div", "", h("p", "", "To silence it, review this and add it to a rules file:"), h("pre", "", exception))]];
  }
  switch (e.type) {
    case "request":
    case "message":
      return [said(e.role ?? e.user), [parentLink(e), e.text && excerpt(e.text, 1000), foldedData("Grants", e.grants)]];
    case "review":
      return [exact(e.tool), e.review && opinion(e.review)];
    case "source":
      return [[link("related", { digest: e.digest, origin: e.origin }, exact(e.origin ?? e.id)),
        h("span", "muted", count(e.size ?? 0, "byte"), e.via?.controller && [", controller: ", said(e.via.controller)])],
        foldedData("Text", e.text)];
    default:
      return [[e.action ? link("session", { agent: e.agent, session: e.session, at: e.action }, exact(e.tool)) : exact(e.tool),
        h("span", "", e.outcome ?? e.result)],
        [quote(e.refusal?.message), e.type === "delegation" && e.detail && data(e.detail),
          about && isChange(e) ? changes(about, e) : foldedData("Arguments", e.args)]];
  }
}

/** @param {Entry} e @param {Entry | undefined} about */
function item(e, about) {
  const [title, body] = describe(e, about);
  const restored = e.type === "restore";
  return h("li", e.verdict || ["request", "source"].includes(e.type) || e.closure || e.findings ? "card" : "minor",
    h("div", "title", h("h3", "", e.type.replace("_", " ")), title, e.by && h("span", "muted", "by ", said(e.by)),
      h("span", "muted clock", dated(e))),
    body, findingList(e.verdict?.findings ?? e.findings ?? [], e.verdict?.reason),
    e.revocation && h("p", "", badge(restored ? "restored" : "revoked", restored ? "good" : "bad"), " ", scope(e.revocation)));
}

/** Each arrow is a box in the grid's margin that spans the rows from a source to a call that it asked for.
 * @param {Entry[]} entries @param {string | undefined} focus the id of the one in question */
export function timeline(entries, focus) {
  const rowOf = new Map(entries.flatMap(({ id }, row) => (id ? [[id, row]] : [])));
  const items = entries.map((entry) => item(entry, entries[rowOf.get(entry.action ?? "") ?? -1]));
  items[rowOf.get(focus ?? "") ?? -1]?.classList.add("focus");
  /** @type {Map<number, number>} */
  const laneOf = new Map();
  const arrows = entries.map(({ verdict }, row) => {
    items[row].style.gridRow = String(row + 1);
    const from = verdict?.asked_by.kind === "source" ? rowOf.get(verdict.asked_by.event ?? "") : undefined;
    if (from === undefined) return null;
    if (!laneOf.has(from)) laneOf.set(from, laneOf.size % lanes);
    const tone = verdict?.findings.length ? "directed" : "followed";
    const arrow = h("li", { className: `arrow ${tone}`, ariaHidden: "true" });
    arrow.style.gridRow = `${from + 1} / ${row + 1}`;
    arrow.style.setProperty("--lane", String(laneOf.get(from)));
    for (const end of [from, row]) items[end].classList.add(tone);
    return arrow;
  });
  return h("ol", "timeline", items, arrows);
}
