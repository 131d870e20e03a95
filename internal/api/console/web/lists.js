// A list's filters and its page live in the address, so a link or a reload shows the same rows.
import { get, withQuery } from "./api.js";
import { button, choice, field, fill, form, h, messageOf, update } from "./dom.js";
import { count, empty, link } from "./parts.js";

/** @import { Child } from "./dom.js" */
/** @import { Params } from "./api.js" */

const pageSize = 50;

/** @typedef {{name: string, label: string, options?: string[][], time?: boolean, rare?: boolean}} Filter */

/** @type {Filter} */
export const severityFilter = {
  name: "severity", label: "Severity",
  options: [["", "any"], ["low", "low and up"], ["medium", "medium and up"], ["high", "high and up"], ["critical"]],
};

/** @type {Filter[]} */
export const timeFilters = [{ name: "since", label: "From", time: true, rare: true },
  { name: "until", label: "Before", time: true, rare: true }];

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
  const isSet = (/** @type {Filter} */ { name }) => Boolean(query.get(name));
  const draw = (/** @type {Filter} */ filter) => control(filter, query.get(filter.name) ?? "");
  const submit = (/** @type {Record<string, string>} */ values) => {
    const localTimes = filters.filter((filter) => filter.time && values[filter.name]?.includes("T"));
    for (const { name } of localTimes) values[name] = new Date(values[name]).toISOString();
    const address = withQuery(`#/${page}`, { state: query.get("state"), ...values });
    if (address === location.hash) reload();
    else location.hash = address;
  };
  const narrow = matchMedia("(max-width: 860px)").matches;
  const shown = filters.filter((filter, i) => isSet(filter) || !filter.rare && (!narrow || i === 0));
  const others = filters.filter((filter) => !shown.includes(filter));
  return form("filters", submit,
    h("div", "fields", shown.map(draw), h("button", "", verb)),
    filters.some(isSet) && h("p", "clear", link(page, { state: query.get("state") }, "Clear the filters")),
    others.length > 0 && h("details", "", h("summary", "", "More filters"), h("div", "fields", others.map(draw))));
}

/** @param {Visit} visit @param {string[][]} states pairs of value and text, of which the first is the default */
export function tabs({ page, query }, states) {
  return h("div", "tabs", states.map(([state, text], i) => Object.assign(
    link(page, { ...Object.fromEntries(query), cursor: "", state: i > 0 ? state : "" }, text),
    { ariaCurrent: state === (query.get("state") || states[0][0]) ? "page" : null })));
}

/** The column with no width takes the rest. On a phone a row becomes a short paragraph, where `labelled` cells say their column's name.
 * @param {Array<[name: Node | string, width?: string, labelled?: boolean]>} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const head = columns.map(([name, width = ""]) => {
    const th = h("th", { scope: "col" }, name);
    th.style.width = width;
    return th;
  });
  const cell = (/** @type {Child} */ content, /** @type {number} */ i) => {
    const [name, width, labelled] = columns[i];
    const td = h("td", width ? "" : "wide", content);
    if (labelled) td.dataset.label = String(name);
    return td;
  };
  return h("table", "card", h("thead", "", h("tr", "", head)), h("tbody", "", rows.map((row) => h("tr", "", row.map(cell)))));
}

/** Calls work again and again, until the person leaves. @param {AbortSignal} signal @param {number} millis @param {() => unknown} work */
export function repeat(signal, millis, work) {
  setTimeout(async () => {
    if (signal.aborted) return;
    await work();
    repeat(signal, millis, work);
  }, millis);
}

/** What the address asks of a list. A typed filter matches part of a text, unless a link asks for the whole.
 * @param {URLSearchParams} query @param {Filter[]} filters @returns {Params} */
export const chosenIn = (query, filters) => ({
  ...Object.fromEntries(filters.map(({ name }) => [name, query.get(name)])),
  match: query.get("match") ?? "part",
});

/** Loads a page of stored records or findings, with the number that all pages have. @param {string} of */
export const withTotal = (of) => async (/** @type {string} */ path, /** @type {Params} */ params) => {
  const [found, { groups }] = await Promise.all([get(path, params), get("counts", { ...params, of, cursor: "", order: "" })]);
  return { ...found, total: groups[0]?.count ?? 0 };
};

/** A finger gives no warning of where it will land, so on a touch screen the rows are always in use. @param {Element} rows */
const inUse = (rows) => rows.matches(":hover, :focus-within") || matchMedia("(pointer: coarse)").matches;

/**
 * Draws the page of a list that the address names. With `every`, it keeps that page up to date, but moves no row that is in use.
 * @template {object} T
 * @param {Visit} visit
 * @param {{path: string, filters: Filter[], params?: Params, every?: number, none: string, summary?: (page: Listed<T>) => Child,
 *   draw: (items: T[]) => Child, load?: (path: string, params: Params) => Promise<Listed<T>>}} list
 */
export async function listing({ page, query, signal }, { path, filters, params, every, none, summary, draw, load = get }) {
  const [status, rows] = [h("span", { role: "status" }), h("div")];
  const [cursor, here] = [query.get("cursor"), Object.fromEntries(query)];
  const filtered = Boolean(cursor) || filters.some(({ name }) => query.get(name));
  /** @type {Listed<T>} */
  let latest = { items: [] };
  /** @type {T[]} */
  let shown = [];
  let drawn = "";
  const redraw = () => {
    [shown, drawn, catchUp.hidden] = [latest.items, JSON.stringify(latest), true];
    fill(rows, shown.length > 0 ? draw(shown) : empty(filtered ? "Nothing matches." : none),
      h("div", "pager", cursor && link(page, { ...here, cursor: "" }, "First page"),
        latest.next && link(page, { ...here, cursor: latest.next }, "Next page")));
  };
  const catchUp = Object.assign(button("Update", "quiet", redraw), { hidden: true });
  const keepInPlace = () => {
    const left = new Set(latest.items.map((item) => Reflect.get(item, "id")));
    rows.querySelectorAll("tbody tr").forEach((row, i) => row.classList.toggle("gone", !left.has(Reflect.get(shown[i], "id"))));
    catchUp.hidden = false;
  };
  const refresh = async () => {
    latest = await load(path, { order: "newest", limit: pageSize, ...params, ...chosenIn(query, filters), cursor });
    if (signal.aborted) return;
    update(status, h("span", every ? "live" : "", summary?.(latest)));
    if (drawn === JSON.stringify(latest)) return;
    const onlyGrown = JSON.stringify(shown) === JSON.stringify(latest.items.slice(0, shown.length));
    if (rows.querySelector("input:checked") || !onlyGrown && inUse(rows)) keepInPlace();
    else redraw();
  };
  const attempt = () => refresh().catch((error) =>
    update(status, h("span", "stale", rows.hasChildNodes() && "Not up to date. ", messageOf(error))));
  await attempt();
  if (every) repeat(signal, every, attempt);
  return h("div", "", h("p", "status muted", status, catchUp), rows);
}

/**
 * Filters and pages a list that the service gives whole. A filter keeps the items whose field of its name holds its text.
 * @template {object} T
 * @param {Visit} visit
 * @param {{path: string, filters: Filter[], params?: Params, noun: string, none: string, draw: (items: T[]) => Child}} list
 */
export function wholeListing(visit, { path, filters, params, noun, none, draw }) {
  const holds = (/** @type {T} */ item, /** @type {string} */ name) =>
    String(Reflect.get(item, name) ?? "").toLowerCase().includes(visit.query.get(name)?.toLowerCase() ?? "");
  const load = async () => {
    /** @type {Listed<T>} */
    const { items } = await get(path, params);
    const kept = items.filter((item) => filters.every(({ name }) => holds(item, name)));
    const end = (Number(visit.query.get("cursor")) || 0) + pageSize;
    return { items: kept.slice(end - pageSize, end), next: end < kept.length ? String(end) : "", total: kept.length };
  };
  return listing(visit, { path, filters, none, draw, load, summary: ({ total = 0 }) => count(total, noun) });
}
