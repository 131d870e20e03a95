// A list's filters and its page live in the address, so a link or a reload shows the same rows.
import { get, withQuery } from "./api.js";
import { choice, field, fill, form, h, messageOf } from "./dom.js";
import { count, empty, link } from "./parts.js";

/** @import { Child } from "./dom.js" */
/** @import { Params } from "./api.js" */

const pageSize = 50;

/** @typedef {{name: string, label: string, options?: string[][], time?: boolean, rare?: boolean}} Filter */

/** @type {Filter} */
export const severityFilter = {
  name: "severity", label: "Severity", options: [["", "any"], ["low", "low and up"], ["medium", "medium and up"], ["high", "high and up"], ["critical"]],
};

/** @type {Filter[]} */
export const timeFilters = [{ name: "since", label: "From", time: true, rare: true }, { name: "until", label: "Before", time: true, rare: true }];

/** @param {string} label @param {string[]} values @returns {Filter} */
export const oneOf = (label, values) => ({ name: label.toLowerCase(), label, options: [["", "any"], ...values.map((value) => [value])] });

/** @param {string[]} labels @returns {Filter[]} */
export const typed = (...labels) => labels.map((label) => ({ name: label.toLowerCase(), label }));

/** @param {Filter[]} filters are shown once they are asked for, or are in use */
export const rarely = (...filters) => filters.map((filter) => ({ ...filter, rare: true }));

/** @param {Filter} filter @param {string} value */
function control({ name, label, options, time }, value) {
  if (options) return choice(label, name, options.some(([known]) => known === value) ? options : [...options, [value]], value);
  // A link may give a time as "24h" or as a date, which stays as it is written.
  if (!time || value && (!value.includes("T") || Number.isNaN(Date.parse(value)))) return field(label, { name, value });
  const local = value && new Date(Date.parse(value) - new Date(value).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  return field(label, { name, type: "datetime-local", value: local });
}

/** @param {Visit} visit @param {Filter[]} filters @param {string} [verb] */
export function filterForm({ page, query, reload }, filters, verb = "Filter") {
  const inUse = (/** @type {Filter} */ { name }) => Boolean(query.get(name));
  const draw = (/** @type {Filter} */ filter) => control(filter, query.get(filter.name) ?? "");
  const submit = (/** @type {Record<string, string>} */ values) => {
    for (const { name } of filters.filter((filter) => filter.time && values[filter.name]?.includes("T"))) values[name] = new Date(values[name]).toISOString();
    const address = withQuery(`#/${page}`, { state: query.get("state"), ...values });
    if (address === location.hash) reload();
    else location.hash = address;
  };
  const narrow = matchMedia("(max-width: 860px)").matches;
  const shown = filters.filter((filter, i) => inUse(filter) || !filter.rare && (!narrow || i === 0));
  const others = filters.filter((filter) => !shown.includes(filter));
  return form("filters", submit,
    h("div", "fields", shown.map(draw), h("button", "", verb)),
    filters.some(inUse) && h("p", "clear", link(page, { state: query.get("state") }, "Clear the filters")),
    others.length > 0 && h("details", "", h("summary", "", "More filters"), h("div", "fields", others.map(draw))));
}

/** @param {Visit} visit @param {string[][]} states pairs of value and text, of which the first is the default */
export function tabs({ page, query }, states) {
  return h("div", "tabs", states.map(([state, text], i) => Object.assign(
    link(page, { ...Object.fromEntries(query), cursor: "", state: i > 0 ? state : "" }, text),
    { ariaCurrent: state === (query.get("state") || states[0][0]) ? "page" : null })));
}

/** The column with no width takes the rest. On a phone a row becomes a short paragraph, where `labelled` cells say their column's name.
 * @param {Array<[name: string, width?: string, labelled?: boolean]>} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const head = columns.map(([name, width = ""]) => {
    const th = h("th", { scope: "col" }, name);
    th.style.width = width;
    return th;
  });
  const cell = (/** @type {Child} */ content, /** @type {number} */ i) => {
    const [name, width, labelled] = columns[i];
    const td = h("td", width ? "" : "wide", content);
    if (labelled) td.dataset.label = name;
    return td;
  };
  return h("table", "card", h("thead", "", h("tr", "", head)), h("tbody", "", rows.map((row) => h("tr", "", row.map(cell)))));
}

/** Calls work again and again, until it returns false or the person leaves. @param {AbortSignal} signal @param {number} millis @param {() => Promise<unknown>} work */
export function repeat(signal, millis, work) {
  setTimeout(async () => !signal.aborted && (await work()) !== false && repeat(signal, millis, work), millis);
}

/**
 * Draws the page of a list that the address names. With `every`, it keeps that page up to date.
 * @template T
 * @param {Visit} visit
 * @param {{path: string, filters: Filter[], params?: Params, every?: number, none: string, summary?: (page: Listed<T>) => Child, draw: (items: T[]) => Child,
 *   load?: (path: string, params: Params) => Promise<Listed<T>>}} list
 */
export async function listing({ page, query, signal }, { path, filters, params, every, none, summary, draw, load = get }) {
  const [status, rows] = [h("p", { className: "status muted", role: "status" }), h("div")];
  const chosen = Object.fromEntries(filters.map(({ name }) => [name, query.get(name)]));
  const [cursor, here] = [query.get("cursor"), Object.fromEntries(query)];
  let drawn = "";
  const refresh = async () => {
    /** @type {Listed<T>} */
    const found = await load(path, { order: "newest", limit: pageSize, ...params, ...chosen, cursor });
    if (signal.aborted || drawn === (drawn = JSON.stringify(found))) return;
    fill(status, summary && h("span", every ? "live" : "", summary(found)));
    fill(rows, found.items.length > 0 ? draw(found.items) : empty(cursor || Object.values(chosen).some(Boolean) ? "Nothing matches." : none),
      h("div", "pager", cursor && link(page, { ...here, cursor: "" }, "First page"), found.next && link(page, { ...here, cursor: found.next }, "Next page")));
  };
  const attempt = () => refresh().catch((error) => {
    drawn = "";
    fill(status, h("span", "stale", rows.hasChildNodes() && "Not up to date. ", messageOf(error)));
  });
  await attempt();
  if (every) repeat(signal, every, attempt);
  return h("div", "", status, rows);
}

/**
 * Filters and pages a list that the service gives whole. A filter keeps the items whose field of its name holds its text.
 * @template {object} T
 * @param {Visit} visit
 * @param {{path: string, filters: Filter[], noun: string, none: string, order?: (a: T, b: T) => number, draw: (items: T[]) => Child}} list
 */
export function wholeListing(visit, { path, filters, noun, none, order = () => 0, draw }) {
  const holds = (/** @type {T} */ item, /** @type {string} */ name) =>
    String(Reflect.get(item, name) ?? "").toLowerCase().includes(visit.query.get(name)?.toLowerCase() ?? "");
  const load = async () => {
    /** @type {Listed<T>} */
    const { items } = await get(path);
    const kept = items.filter((item) => filters.every(({ name }) => holds(item, name))).sort(order);
    const end = (Number(visit.query.get("cursor")) || 0) + pageSize;
    return { items: kept.slice(end - pageSize, end), next: end < kept.length ? String(end) : "", total: kept.length };
  };
  return listing(visit, { path, filters, none, draw, load, summary: ({ total = 0 }) => count(total, noun) });
}
