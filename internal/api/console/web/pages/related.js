import { get } from "../api.js";
import { exact, h, said } from "../dom.js";
import { table } from "../lists.js";
import { badge, empty, heading, link, sessionLink, when } from "../parts.js";
import { offerList } from "../revoking.js";

const titles = { target: "Used this target", digest: "Read the same text", origin: "Read from the same place" };
const mostRecords = 50;

/** Gives one row to each session. @param {Entry[]} entries newest first */
function sessionTable(entries) {
  const sessions = [...Map.groupBy(entries.filter((e) => e.session), (e) => `${e.agent}/${e.session}`).values()];
  if (sessions.length === 0) return empty("No stored session matches.");
  return table([["Session", "30%"], ["User", "16%"], ["What happened"], ["Last", "200px"]], sessions.map((own) => {
    const calls = [...new Map(own.filter((e) => e.fate).map((e) => [`${e.fate} ${e.tool}`, e])).values()];
    const changed = own.filter((e) => e.findings?.some((f) => f.rule === "changed-call"));
    const happened = h("ul", "plain",
      own.some((e) => e.type === "source") && h("li", "", "read it"),
      calls.map((e) => h("li", "", exact(e.tool), " ", badge(e.fate))),
      changed.map((e) => h("li", "", exact(e.tool), " ", badge("changed after its check", "bad"))));
    return [sessionLink(own[0], calls[0]?.id ?? own[0].action ?? own[0].id), said(own[0].user), happened, when(own[0].received)];
  }));
}

/** @param {string} key @param {string} title @param {string} value */
async function section(key, title, value) {
  /** @type {Listed<Entry>} */
  const { items, next } = await get("events", { [key]: value, order: "newest", limit: mostRecords });
  return h("section", "", h("h2", "", title, " ", h("small", "muted", exact(key === "digest" ? value.slice(0, 12) : value))), sessionTable(items),
    next && h("div", "pager", h("span", "muted", "These are the newest."), link("search", { [key]: value }, "Search all of them")));
}

/** The address may name any target, so only the service says which a source supplied. @param {URLSearchParams} query */
async function offersFor(query) {
  /** @type {(filter: Record<string, string>) => Promise<Offer[]>} */
  const offered = (filter) => get("block-offers", filter).then(({ items }) => items);
  const ofTargets = query.getAll("target").filter(Boolean).map(async (target) => (await offered({ target })).filter((o) => o.seen === target || o.scope.target === target));
  const all = await Promise.all([...query.getAll("digest").filter(Boolean).map((digest) => offered({ digest })), ...ofTargets]);
  return [...new Map(all.flat().map((offer) => [offer.scope.target, offer])).values()];
}

/** @param {Visit} visit */
export async function related(visit) {
  const asked = Object.entries(titles).flatMap(([key, title]) => visit.query.getAll(key).filter(Boolean).map((value) => section(key, title, value)));
  if (asked.length === 0) return empty("This link names no source or target.");
  const [offers, sections] = await Promise.all([offersFor(visit.query), Promise.all(asked)]);
  return h("div", "", heading("Same source or target", "The stored sessions that met them, newest first."),
    h("section", "card", offerList(visit, offers, "blocked from the console") || h("p", "muted", "No source supplied an outside recipient, account or site here, so no block is offered.")),
    sections);
}
