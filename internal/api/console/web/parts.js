// Small pieces that several pages show.
import { now, withQuery } from "./api.js";
import { exact, fill, h, said } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @param {string} page @param {import("./api.js").Params} params @param {Child[]} children */
export const link = (page, params, ...children) => h("a", { href: withQuery(`#/${page}`, params) }, ...children);

/** Shortens text for a list, whose row leads to the whole. @param {string | undefined} text @param {number} most */
export const brief = (text = "", most = 80) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);

/** @param {{agent: string, session: string}} of @param {string} [at] the event at which it opens */
export const sessionLink = ({ agent, session }, at) => link("session", { agent, session, at }, agent, " / ", said(brief(session, 60)));

/** @param {Child} title @param {Child[]} lead */
export const heading = (title, ...lead) => h("div", "heading", h("h1", "", title), h("p", "muted", ...lead));

/** @param {Child[]} children */
export const empty = (...children) => h("div", "empty", children.map((child) => h("p", "", child)));

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/** @param {string} iso */
export const when = (iso) =>
  h("time", { dateTime: iso, title: iso }, dates.format(new Date(iso)).replace(/\p{Z}/gu, " ").replace(/\p{C}/gu, ""));

/** When a record arrived, under its own time if that differs, as in an imported history.
 * @param {{received: string, time?: string}} record */
export function dated({ received, time = received }) {
  if (Math.abs(Date.parse(time) - Date.parse(received)) <= 60_000) return when(received);
  return h("span", "dated", when(time), " ", h("small", "muted", "arrived ", when(received)));
}

/** @param {HTMLTimeElement} clock */
function tick(clock) {
  const left = Math.max(0, Math.round((Date.parse(clock.dateTime) - now()) / 1000));
  fill(clock, left > 7200 ? `${Math.round(left / 3600)} h left` : left > 120 ? `${Math.round(left / 60)} min left` : `${left} s left`);
  return clock;
}

setInterval(() => document.querySelectorAll("time.countdown").forEach((clock) => tick(/** @type {HTMLTimeElement} */ (clock))), 1000);

/** @param {string} iso */
export const countdown = (iso) => tick(h("time", { className: "countdown", dateTime: iso, title: iso }));

/** The words for what became of a call, gravest first. Only the service works them out. */
export const fates = ["ran anyway", "ran unchecked", "would have been stopped", "stopped", "waiting", "approved", "ran"];

const tones = new Map(Object.entries({
  critical: "bad solid", high: "bad", medium: "warn",
  "ran anyway": "bad solid", "ran unchecked": "bad solid", "would have been stopped": "warn", stopped: "bad", waiting: "warn",
  approved: "good",
}));

/** @param {string | undefined} text @param {string} [tone] */
export const badge = (text, tone = tones.get(text ?? "") ?? "") => text && h("span", `badge ${tone}`, text);

/** @param {string | undefined} text */
export const quote = (text) => text && h("blockquote", { dir: "auto" }, text);

/** Quotes the start of a text, and the rest on request. @param {string | undefined} text @param {number} most */
export const excerpt = (text = "", most) => h("div", "excerpt", quote(brief(text, most)),
  text.length > most && folded(`All ${count(text.length, "character")}`, () => h("pre", "", text)));

/** Shows JSON whole, with each key and value in a box of its own so that none can pass for another.
 * @param {unknown} value @returns {Node} */
export function data(value) {
  if (typeof value === "string" && value !== "") return h("div", "value", /\s/.test(value) ? said(value) : h("span", "word", exact(value)));
  if (value === null || typeof value !== "object" || JSON.isRawJSON?.(value) || Object.keys(value).length === 0) {
    return h("code", "literal", JSON.stringify(value));
  }
  return h("dl", "data", Object.entries(value).map(([key, item]) => [h("dt", "", exact(key)), h("dd", "", data(item))]));
}

/** Draws its content when it is first opened. @param {string} summary @param {() => Child} draw */
export function folded(summary, draw) {
  const element = h("details", "", h("summary", "", summary));
  element.addEventListener("toggle", () => element.append(h("div", "", draw())), { once: true });
  return element;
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
