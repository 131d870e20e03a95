// Sums up how one call came about, and what became of it.
import { get } from "./api.js";
import { argumentLine, asker, changes, isChange, parentLink, someTargets, suspectsFirst } from "./calls.js";
import { exact, h, said } from "./dom.js";
import { badge, chain, dated, excerpt, link, quote } from "./parts.js";

/** @param {Entry} call @param {Entry[]} changed */
function relatedLink({ cause, verdict, targets: own = [] }, changed) {
  const suspects = suspectsFirst([...changed.flatMap((entry) => entry.targets ?? []), ...own]).filter((t) =>
    t.from === "source" || t.from === "nowhere");
  const target = [...new Set(suspects.map((t) => t.value))].slice(0, 10);
  const params = { passage: cause?.passage, digest: cause?.digest, origin: verdict?.asked_by.origin, target };
  return Object.values(params).flat().some(Boolean) && link("related", params, "Other sessions with this source or target");
}

/** The requests that say what a call was for: the session's first, the one that bears most on it, and the latest.
 * A "yes" means nothing without those before it. @param {Entry} call */
async function requestsFor({ agent, session, id: from, evidence }) {
  const requests = (/** @type {import("./api.js").Params} */ params) =>
    get("events", { agent, session, type: "request", limit: 1, ...params }).then((/** @type {Listed<Entry>} */ { items }) => items);
  const [first, bearing, latest] = await Promise.all([
    requests({}), evidence?.request ? requests({ id: evidence.request }) : [], requests({ from, order: "newest", limit: 3 })]);
  const older = latest.length > 0 ? [...first, ...bearing].filter((request) => !latest.some(({ id }) => id === request.id)) : [];
  return [...new Map([...older, ...latest.toReversed()].map((request) => [request.id, request])).values()];
}

/** @param {Entry[]} requests */
function askedStep(requests) {
  const parent = requests.map(parentLink).findLast(Boolean);
  const words = requests.filter(({ text }) => text).map(({ text }) => excerpt(text, 240));
  return { label: parent ? "Another agent asked" : "The user asked",
    body: [parent, ...words, words.length === 0 && h("p", "muted", "No text is stored.")] };
}

/** @param {Entry} call an action or a plan @param {Verdict} verdict its own */
export async function story(call, verdict) {
  const { agent, session, id: from } = call;
  /** @type {[Entry[], Listed<Entry>]} */
  const [requests, later] = await Promise.all([requestsFor(call),
    get("events", { agent, session, from, rule: "changed-call", limit: 20 })]);
  const changed = later.items.filter((entry) => entry.action === call.id && isChange(entry));
  const { asked_by: by, tool, reason, approval } = verdict;
  const source = { label: "A source asked", tone: "bad",
    body: [h("p", "", link("session", { agent, session, at: by.event }, asker(by))), quote(by.excerpt)] };
  const ran = call.fate === "ran anyway" || call.fate === "ran unchecked" || changed.some((entry) => entry.type === "decision");
  return h("section", "story stack tight", chain([
    askedStep(requests),
    ...(by.kind === "source" ? [source] : []),
    {
      label: "The agent called",
      body: [h("p", "", exact(tool), call.user && h("span", "muted", " for ", said(call.user))), someTargets(call.targets, 3),
        argumentLine(call), h("p", "muted", dated(call))],
    },
    {
      label: "What became of it", tone: ran ? "bad" : "",
      body: [h("p", "", badge(call.fate ?? "only planned"), changed.length > 0 && badge("changed after its check", "bad")),
        h("p", "", `The gate ruled ${verdict.would_be ?? verdict.verdict}. `, said(reason))],
    },
  ]), changed.map((entry) => changes(call, entry)),
  h("p", "onward", approval && link("approvals", { id: approval }, "Its approval"), relatedLink(call, changed)));
}
