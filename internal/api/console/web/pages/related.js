import { get } from "../api.js";
import { isChange } from "../calls.js";
import { exact, h, said } from "../dom.js";
import { table } from "../lists.js";
import { badge, count, dated, empty, heading, link, quote, sessionLink } from "../parts.js";
import { offerList } from "../revoking.js";

const leadNames = { passage: "words", target: "target", digest: "text", origin: "place" };
const [mostRecords, mostCounted] = [200, 1000];

/** @typedef {{key: string, name: string, value: string, entries: Entry[], cut: boolean, counts: Counts}} Lead */

/** @param {string} key @param {string} name @param {string} value @returns {Promise<Lead>} */
async function follow(key, name, value) {
  const [{ items, next }, counts] = await Promise.all([
    get("events", { [key]: value, folded: "true", order: "newest", limit: mostRecords }),
    get("counts", { [key]: value, folded: "true", by: "agent,session,user", limit: mostCounted })]);
  return { key, name, value, entries: items, cut: Boolean(next), counts };
}

/** @param {Lead[]} leads */
function total(leads) {
  const keys = leads.flatMap(({ counts }) => counts.groups.map(({ key }) => key)).filter(({ session }) => session);
  const sessions = new Set(keys.map(({ agent, session }) => `${agent}/${session}`));
  const users = new Set(keys.map(({ user }) => user).filter(Boolean));
  return `${leads.some(({ counts }) => counts.more) ? "at least " : ""}${count(sessions.size, "session")} of ${count(users.size, "user")}`;
}

/** @param {Lead} lead */
function leadLine(lead) {
  const { key, name, value, entries } = lead;
  const words = key === "passage" && quote(entries.find((e) => e.verdict)?.verdict?.asked_by.excerpt);
  return h("li", "", `Same ${name} `, words || exact(key === "target" || key === "origin" ? value : value.slice(0, 12)), " ",
    link("search", { [key]: value, match: "whole" }, total([lead])));
}

/** Gives one row to each session, however many leads it shares. @param {Lead[]} leads */
function sessionTable(leads) {
  const met = leads.flatMap(({ name, entries }) => entries.filter((e) => e.session).map((e) => ({ ...e, name })))
    .sort((a, b) => Date.parse(b.received) - Date.parse(a.received));
  if (met.length === 0) return empty("No stored session matches.");
  const sessions = [...Map.groupBy(met, (e) => `${e.agent}/${e.session}`).values()];
  return table([["Session", "26%"], ["Same", "18%", true], ["What happened"], ["Last", "200px"]], sessions.map((own) => {
    const calls = [...new Map(own.filter((e) => e.fate).map((e) => [`${e.fate} ${e.tool}`, e])).values()];
    const changed = new Set(own.filter(isChange).map((e) => e.tool));
    const happened = h("ul", "plain",
      own.some((e) => e.type === "source") && h("li", "", "read it"),
      calls.map((e) => h("li", "", exact(e.tool), " ", badge(e.fate))),
      [...changed].map((tool) => h("li", "", exact(tool), " ", badge("changed after its check", "bad"))));
    const whose = [sessionLink(own[0], calls[0]?.id ?? own[0].action ?? own[0].id),
      own[0].user && h("p", "muted", "for ", said(own[0].user))];
    return [whose, [...new Set(own.map((e) => e.name))].join(", "), happened, dated(own[0])];
  }));
}

/** The address may name any target, so only the service says which a source supplied. @param {URLSearchParams} query */
async function offersFor(query) {
  /** @type {(filter: Record<string, string>) => Promise<Offer[]>} */
  const offered = (filter) => get("block-offers", filter).then(({ items }) => items);
  const ofTargets = query.getAll("target").filter(Boolean).map(async (target) =>
    (await offered({ target })).filter((o) => o.seen === target || o.scope.target === target));
  const ofSources = ["digest", "passage"].flatMap((key) => query.getAll(key).filter(Boolean).map((value) => offered({ [key]: value })));
  const all = await Promise.all([...ofSources, ...ofTargets]);
  return [...new Map(all.flat().map((offer) => [offer.scope.target, offer])).values()];
}

/** @param {Visit} visit */
export async function related(visit) {
  const asked = Object.entries(leadNames).flatMap(([key, name]) =>
    visit.query.getAll(key).filter(Boolean).map((value) => follow(key, name, value)));
  if (asked.length === 0) return empty("This link names no source or target.");
  const [offers, leads] = await Promise.all([offersFor(visit.query), Promise.all(asked)]);
  const none = h("p", "muted", "No source supplied an outside recipient, account or site here, so no block is offered.");
  return h("div", "", heading("Same source or target", `In all, ${total(leads)} met them.`), h("div", "stack",
    h("ul", "card plain leads", leads.map(leadLine)),
    h("section", "card", offerList(visit, offers, "blocked from the console") || none),
    sessionTable(leads),
    leads.some(({ cut }) => cut) && h("p", "muted", "These are the newest. The links above lead to all of them.")));
}
