import { get } from "../api.js";
import { button, exact, fill, h, messageOf } from "../dom.js";
import { incidentPanel } from "../incident.js";
import { repeat } from "../lists.js";
import { badge, empty, fates, heading, link, sessionLink } from "../parts.js";
import { story } from "../story.js";
import { timeline } from "../timeline.js";

/** @import { Params } from "../api.js" */
/** @typedef {{agent: string, session: string}} Of */

const [drawnBefore, drawnAfter, drawnMore] = [8, 40, 100];

/** @param {Of} of @param {Params} params @returns {Promise<Listed<Entry>>} */
const events = (of, params) => get("events", { ...of, ...params });

/** Finds the record at which the page opens: the one in the address, the open incident's call, or the latest that a rule minded.
 * @param {Of} of @param {URLSearchParams} query @param {Incident | undefined} incident */
async function inQuestion(of, query, incident) {
  if (query.has("jump")) return undefined;
  const id = query.get("at") || !query.get("fate") && (incident?.call ?? incident?.calls?.[0]);
  const gravest = ["high", "medium"].map((severity) => ({ severity, order: "newest" }));
  const tries = id ? [{ id }] : query.get("fate") ? [{ fate: query.get("fate") }] : gravest;
  for (const params of tries) {
    const [found] = (await events(of, { ...params, limit: 1 })).items;
    if (found?.action) return (await events(of, { id: found.action, limit: 1 })).items[0] ?? found;
    if (found?.id) return found;
  }
}

/** Counts the session's calls by fate, and leads to the neighbours of the one in question.
 * @param {Of} of @param {Entry | undefined} focus */
async function jumps(of, focus) {
  const fate = focus?.fate && focus.fate !== "ran" ? focus.fate : "stopped";
  const neighbour = async (/** @type {string} */ order, /** @type {string} */ label) => {
    const found = focus && (await events(of, { from: focus.id, fate, order, limit: 2 })).items.find(({ id }) => id !== focus.id);
    return found && link("session", { ...of, at: found.id }, label);
  };
  /** @type {[Counts, ...Array<Node | undefined>]} */
  const [{ groups }, ...steps] = await Promise.all([
    get("counts", { ...of, type: "action", by: "fate" }), neighbour("newest", `← Previous: ${fate}`),
    neighbour("oldest", `Next: ${fate} →`)]);
  const sums = groups.toSorted((a, b) => fates.indexOf(a.key.fate) - fates.indexOf(b.key.fate))
    .map(({ key, count }) => link("session", { ...of, fate: key.fate }, `${count.toLocaleString("en")} `, badge(key.fate)));
  return h("div", "jumps", h("div", "sums", sums), h("div", "", steps));
}

/** Draws the records around one, or from one end, with buttons for more.
 * @param {Of} of @param {string | undefined} from @param {boolean} atEnd */
async function stretch(of, from, atEnd) {
  const none = { items: [], next: "" };
  /** @type {Listed<Entry>[]} */
  const [before, after] = await Promise.all([
    from || atEnd ? events(of, { from, order: "newest", limit: from ? drawnBefore + 1 : drawnAfter }) : none,
    atEnd ? none : events(of, { from, limit: drawnAfter })]);
  if (from) before.items.shift();
  const box = h("div");
  /** @param {Listed<Entry>} side @param {string} order @param {string} label */
  const more = (side, order, label) => side.next && button(label, "more", async () => {
    const { items, next } = await events(of, { cursor: side.next, order, limit: drawnMore });
    const [height, top] = [box.offsetHeight, scrollY];
    Object.assign(side, { items: [...side.items, ...items], next });
    draw();
    if (side === before) scrollTo(0, top + box.offsetHeight - height);
  });
  const draw = () => fill(box, more(before, "newest", "Show earlier"), timeline([...before.items.toReversed(), ...after.items], from),
    more(after, "oldest", "Show later"));
  draw();
  return before.items.length + after.items.length > 0 ? box : empty("Nothing is stored of this session.");
}

/** Draws the page again once the service says something else than it did, unless the person is in a dialog.
 * @param {Visit} visit @param {string | undefined} drawn @param {() => Promise<string | undefined>} current */
function redrawOnChange({ signal, reload }, drawn, current) {
  const compare = (/** @type {string | undefined} */ now) =>
    now !== drawn && !signal.aborted && !document.querySelector("dialog") && reload();
  repeat(signal, 3000, () => current().then(compare, () => {}));
}

/** @param {Visit} visit @param {Of} of @param {Incident | undefined} incident */
async function history(visit, of, incident) {
  const { query } = visit;
  const focus = await inQuestion(of, query, incident);
  if (focus?.fate) redrawOnChange(visit, focus.fate, async () => (await events(of, { id: focus.id, limit: 1 })).items[0]?.fate);
  const [steps, told, records] = await Promise.all([jumps(of, focus), focus?.verdict && story(focus, focus.verdict),
    stretch(of, focus?.id, query.get("jump") === "end")]);
  const ends = h("p", "onward", link("session", { ...of, jump: "start" }, "Start"), link("session", { ...of, jump: "end" }, "End"),
    link("search", { ...of, match: "whole" }, "Search this session"));
  if (!told) records.querySelector(".focus")?.classList.add("in-sight");
  return [query.get("at") && !focus && h("p", "caution", "The record that this link names is not stored."), steps, told,
    h("div", "top", h("h2", "", "Timeline"), ends), records];
}

/** @param {Visit} visit */
export async function session(visit) {
  const name = visit.query.get("session");
  if (!name) return empty("This link names no session.");
  let agent = visit.query.get("agent") ?? "";
  if (!agent) {
    /** @type {string[]} */
    const owners = (await get("counts", { session: name, by: "agent" })).groups.map((/** @type {{key: Of}} */ { key }) =>
      key.agent).filter(Boolean);
    if (owners.length === 0) return empty("Nothing is stored of this session.");
    const links = owners.map((one) => sessionLink({ agent: one, session: name }));
    if (owners.length > 1) return empty("Several agents have a session of this name.", ...links);
    [agent] = owners;
  }
  const of = { agent, session: name };
  const openIncident = () => get("incidents", of).then((/** @type {Listed<Incident>} */ { items }) => items.at(0));
  const incident = await openIncident();
  redrawOnChange(visit, incident?.version, async () => (await openIncident())?.version);
  const own = { ...of, match: "whole" };
  const [panel, rest] = await Promise.all([incident && incidentPanel(visit, incident),
    history(visit, of, incident).catch((error) => empty(messageOf(error)))]);
  return h("div", "",
    heading(["Session ", exact(name)], "Agent ", exact(agent), " · ", link("findings", own, "Findings"), " · ",
      link("incidents", { ...own, state: "closed" }, "Closed incidents"), " · ",
      link("revocations", { ...of, covering: "true" }, "Revocations")),
    panel, rest);
}
