// Sums up how one call came about, and what became of it.
import { get } from "./api.js";
import { asker, changes, isChange, suspectsFirst, targets } from "./calls.js";
import { exact, h, said } from "./dom.js";
import { badge, chain, link, quote, when } from "./parts.js";

/** @param {Entry} call @param {Entry[]} changed */
function relatedLink({ cause, verdict, targets: own = [] }, changed) {
  const suspects = suspectsFirst([...changed.flatMap((entry) => entry.targets ?? []), ...own]).filter((t) => t.from === "source" || t.from === "nowhere");
  const params = { digest: cause?.digest, origin: verdict?.asked_by.origin, target: [...new Set(suspects.map((t) => t.value))].slice(0, 10) };
  return Object.values(params).flat().some(Boolean) && link("related", params, "Other sessions with this source or target");
}

/** @param {Entry} call an action or a plan @param {Verdict} verdict its own */
export async function story(call, verdict) {
  const { agent, session, id: from } = call;
  /** @type {Listed<Entry>[]} */
  const [requests, later] = await Promise.all([
    get("events", { agent, session, from, type: "request", order: "newest", limit: 2 }),
    get("events", { agent, session, from, rule: "changed-call", limit: 20 }),
  ]);
  const changed = later.items.filter((entry) => entry.action === call.id && isChange(entry));
  const { asked_by: by, tool, reason, approval } = verdict;
  const asked = requests.items.toReversed().map((request) => quote(request.text)).filter(Boolean);
  const source = { label: "A source asked", tone: "bad", body: [h("p", "", link("session", { agent, session, at: by.event }, asker(by))), quote(by.excerpt)] };
  const ran = call.fate === "ran anyway" || changed.some((entry) => entry.type === "decision");
  return h("section", "story stack tight", chain([
    { label: "The user asked", body: asked.length > 0 ? asked : h("p", "muted", "No text is stored.") },
    ...(by.kind === "source" ? [source] : []),
    { label: "The agent called", body: [h("p", "", exact(tool)), targets(suspectsFirst(call.targets).slice(0, 3)), h("p", "muted", when(call.received))] },
    {
      label: "What became of it", tone: ran ? "bad" : "",
      body: [h("p", "", badge(call.fate ?? "only planned"), changed.length > 0 && badge("changed after its check", "bad")),
        h("p", "", `The gate ruled ${verdict.would_be ?? verdict.verdict}. `, said(reason))],
    },
  ]), changed.map((entry) => changes(call, entry)),
  h("p", "onward", approval && link("approvals", { id: approval }, "Its approval"), relatedLink(call, changed)));
}
