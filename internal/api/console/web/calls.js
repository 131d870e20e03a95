// How a call and its parts are shown.
import { button, exact, fill, h, said } from "./dom.js";
import { badge, brief, count, data, folded, quote, sessionLink } from "./parts.js";

const drawnAtOnce = 50_000;

const choosers = new Map([
  ["user", ["named by the user", "good"]],
  ["lookup", ["looked up", ""]],
  ["source", ["chosen by a source", "bad"]],
  ["nowhere", ["unexplained", "warn"]],
]);

/** @param {Target[]} list */
export function targets(list) {
  return h("ul", "plain", list.map(({ value, from = "" }) => {
    const [text, tone] = choosers.get(from) ?? [];
    return h("li", "", exact(value), " ", badge(text, tone), /[^ -~]/.test(value) && badge("not plain ASCII", "warn"));
  }));
}

/** Shows the most suspect targets, and the others on request. @param {Target[] | undefined} list @param {number} most */
export function someTargets(list, most) {
  const all = suspectsFirst(list);
  return h("div", "", targets(all.slice(0, most)),
    all.length > most && folded(`and ${all.length - most} more`, () => targets(all.slice(most))));
}

/** Puts the targets that the user did not choose in front. @param {Target[]} [list] */
export function suspectsFirst(list = []) {
  const rank = (/** @type {Target} */ { from = "" }) => ["lookup", "nowhere", "source"].indexOf(from);
  return list.toSorted((a, b) => rank(b) - rank(a));
}

/** A call in one line of a list. @param {{tool?: string, targets?: Target[]}} call */
export function callLine({ tool, targets: all = [] }) {
  const [first] = suspectsFirst(all);
  return h("span", "", exact(brief(tool)), first && [" → ", exact(brief(first.value))],
    all.length > 1 && h("span", "muted", ` and ${all.length - 1} more`));
}

/** @param {Finding[]} list @param {string} [reason] is not repeated */
export function findingList(list, reason) {
  return h("ul", "plain", list.map((f) =>
    h("li", "", badge(f.severity), " ", h("code", "", f.rule), " ", f.summary !== reason && said(f.summary))));
}

/** A model's opinion of a held call. Its reason may repeat an attacker's words, so it is quoted. @param {Review} review */
export function opinion({ model, answer, reason, error, reserved }) {
  if (!answer) return h("p", "muted", "The model ", said(model), " gave no answer: ", said(error), ".");
  return h("div", "opinion",
    h("p", "", "The model ", said(model), ", which can be fooled, says ", badge(answer, answer === "attack" ? "bad" : "")),
    quote(reason),
    answer === "release" && reserved && h("p", "", "It may not release this call, since ", said(reserved), "."));
}

/** @param {AskedBy | undefined} by */
export function asker(by) {
  if (by?.kind === "source") return exact(brief(by.origin ?? by.event, 200));
  return by && (by.kind === "user" ? "the user" : "nobody");
}

/** Leads from a delegated request to the session that delegated. @param {Entry} request */
export const parentLink = ({ detail }) =>
  detail?.parent_agent && h("p", "", "Delegated by ", sessionLink({ agent: detail.parent_agent, session: detail.parent_session }));

/** @param {Turn[]} turns */
export const conversation = (turns) => h("ol", "plain turns", turns.map(({ role, text }) =>
  h("li", role, h("span", "muted", role === "user" ? "User" : "Agent"), quote(text))));

/** Megabytes of arguments are drawn only on request, or one call could freeze the page. @param {unknown} args */
export function argumentsOf(args) {
  if (args === undefined) return h("p", "muted", "The arguments were not kept.");
  const text = JSON.stringify(args);
  if (text.length <= drawnAtOnce) return data(args);
  const box = h("div");
  fill(box, h("p", "stale", "These arguments are unusually large."),
    button(`Show all ${count(text.length, "character")}`, "more", () => fill(box, h("pre", "", text))));
  return box;
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
const isNested = (value) => typeof value === "object" && value !== null && !JSON.isRawJSON?.(value);

/** @param {unknown} value @param {string} path @returns {Array<[string, unknown]>} */
const leaves = (value, path) => (isNested(value)
  ? Object.entries(value).slice(0, 50).flatMap(([key, item]) => leaves(item, path ? `${path}.${key}` : key))
  : [[path, value]]);

/** What tells a call from its like in a list: its amounts and other short arguments, beside its targets.
 * @param {{args?: unknown, targets?: Target[]}} call */
export function argumentLine({ args = {}, targets: all = [] }) {
  const [shown, most] = [new Set(all.map(({ value }) => value)), 4];
  const length = (/** @type {unknown} */ value) => (typeof value === "string" && !/^\W?\d/.test(value) ? value.length + 1 : 0);
  const isTarget = (/** @type {unknown} */ value) => typeof value === "string" && shown.has(value);
  const found = leaves(args, "").filter(([, value]) => !isTarget(value)).sort(([, a], [, b]) => length(a) - length(b));
  const one = (/** @type {[string, unknown]} */ [path, value]) =>
    [h("span", "", h("span", "muted", said(brief(path, 30)), " "), h("strong", "", said(brief(JSON.stringify(value), 50)))), " "];
  return h("p", "scope", found.slice(0, most).map(one), found.length > most && h("span", "muted", "…"));
}

/** @param {unknown} before @param {unknown} after @param {string[]} path @returns {Array<[string, unknown, unknown]>} */
function differences(before, after, path) {
  if (!isNested(before) || !isNested(after) || Array.isArray(before) !== Array.isArray(after)) {
    return JSON.stringify(before) === JSON.stringify(after) ? [] : [[path.join("."), before, after]];
  }
  const [was, is] = [before, after].map((side) => new Map(Object.entries(side)));
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((key) => differences(was.get(key), is.get(key), [...path, key]));
}

/** @param {Entry} entry */
export const isChange = (entry) => Boolean(entry.findings?.some((f) => f.rule === "changed-call"));

/** Shows what differs between the call that was checked and the one that was tried or run. @param {Entry} checked @param {Entry} changed */
export function changes(checked, changed) {
  const kept = checked.args !== undefined && changed.args !== undefined;
  const rows = [...differences(checked.tool, changed.tool, ["the tool"]), ...(kept ? differences(checked.args, changed.args, []) : [])];
  const side = (/** @type {string} */ label, /** @type {unknown} */ value) =>
    h("div", "", h("h3", "", label), value === undefined ? h("span", "muted", "absent") : argumentsOf(value));
  return h("div", "changes",
    rows.map(([path, before, after]) => h("div", "change", h("div", "", h("h3", "", "Changed"), exact(path)),
      side("Checked", before), side(changed.type === "decision" ? "Ran" : "Tried", after))),
    rows.length === 0 && h("p", "",
      kept ? "The difference is in text that was redacted." : "The arguments were not kept, so the difference cannot be shown."));
}
