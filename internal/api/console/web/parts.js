// Pieces that several pages show.
import { withQuery } from "./api.js";
import { button, exact, fill, h, said } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @param {string} page @param {import("./api.js").Params} params @param {Child[]} children */
export const link = (page, params, ...children) => h("a", { href: withQuery(`#/${page}`, params) }, ...children);

/** @param {{agent: string, session: string}} of */
export const sessionLink = ({ agent, session }) => link("session", { agent, session }, agent, " / ", said(session));

/** @param {Child} title @param {Child[]} lead */
export const heading = (title, ...lead) => h("div", "heading", h("h1", "", title), h("p", "muted", ...lead));

/** @param {Child[]} children */
export const empty = (...children) => h("div", "empty", children.map((child) => h("p", "", child)));

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} iso @param {boolean} [withDate] */
export function when(iso, withDate = true) {
  const text = new Date(iso).toLocaleString(undefined, { dateStyle: withDate ? "medium" : undefined, timeStyle: "medium" });
  return h("time", { dateTime: iso, title: iso }, text.replace(/\p{Z}/gu, " ").replace(/\p{C}/gu, ""));
}

const tones = new Map(Object.entries({ critical: "bad solid", high: "bad", deny: "bad", medium: "warn", hold: "warn", allow: "good" }));

/** @param {string} text @param {string} [tone] */
export const badge = (text, tone = tones.get(text) ?? "") => h("span", `badge ${tone}`, text);

/** A ruling that nobody waited for stopped nothing, and must not look as if it had.
 * @param {string | undefined} verdict @param {string | undefined} mode */
export const ruling = (verdict, mode) => verdict && badge(mode === "gated" || verdict === "allow" ? verdict : `${verdict}, not enforced`);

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
    return h("li", "", exact(value), " ", text && badge(text, tone), /[^ -~]/.test(value) && badge("not plain ASCII", "warn"));
  }));
}

/** @param {Finding[]} list @param {string} [reason] is not repeated */
export function findingList(list, reason) {
  return h("ul", "plain", list.map((f) => h("li", "", badge(f.severity), " ", h("code", "", f.rule), " ", f.summary !== reason && said(f.summary))));
}

/** @param {AskedBy | undefined} by */
export function asker(by) {
  if (by?.kind === "source") return exact(by.origin ?? by.event);
  return by && (by.kind === "user" ? "the user" : "nobody");
}

/** @param {string | undefined} text */
export const quote = (text) => text && h("blockquote", "", said(text));

/** Shows JSON whole, with each key and value in a box of its own so that none can pass for another.
 * @param {unknown} value @returns {Node} */
export function data(value) {
  if (typeof value === "string" && value !== "") return h("div", "value", said(value));
  if (value === null || typeof value !== "object" || JSON.isRawJSON?.(value) || Object.keys(value).length === 0) {
    return h("code", "literal", JSON.stringify(value));
  }
  return h("dl", "data", Object.entries(value).map(([key, item]) => [h("dt", "", exact(key)), h("dd", "", data(item))]));
}

/** @param {Scope} s */
export function scope(s) {
  if (s.all) return h("strong", "", "every call of every agent");
  const keys = /** @type {const} */ (["agent", "session", "tool", "effect", "target"]);
  return h("span", "scope", keys.map((key) => s[key] && [h("span", "", h("span", "muted", key, " "), exact(s[key])), " "]));
}

/** Draws boxes with arrows between them. @param {Array<{label: string, tone?: string, body: Child}>} steps */
export function chain(steps) {
  return h("ol", "chain", steps.map(({ label, tone = "", body }) => h("li", tone, h("h3", "", label), body)));
}

/** On a narrow screen, each cell shows its column's name. @param {string[]} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const cell = (/** @type {Child} */ content, /** @type {number} */ i) => {
    const td = h("td", "", h("div", "", content));
    td.dataset.column = columns[i];
    return td;
  };
  return h("table", "card",
    h("thead", "", h("tr", "", columns.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", "", rows.map((row) => h("tr", "", row.map(cell)))));
}

/**
 * Draws the first page of a list, with a button for the next.
 * @template T
 * @param {(cursor: string) => Promise<Listed<T>>} load
 * @param {(items: T[]) => Child} draw is given all items so far
 */
export async function paged(load, draw) {
  const box = h("div");
  /** @type {T[]} */
  const items = [];
  const more = async (cursor = "") => {
    const { items: loaded, next } = await load(cursor);
    items.push(...loaded);
    fill(box, draw(items), next && button("Show more", "more", () => more(next)));
    if (cursor) /** @type {HTMLElement | null} */ (box.querySelector(".more"))?.focus({ preventScroll: true });
  };
  await more();
  return box;
}
