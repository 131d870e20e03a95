import { allowance } from "../allowing.js";
import { call, get, Refusal, withQuery } from "../api.js";
import { argumentsOf, asker, callLine, conversation, findingList, opinion, suspectsFirst, targets } from "../calls.js";
import { ask, deciding, sending } from "../deciding.js";
import { announce, exact, fill, h, messageOf, said, update } from "../dom.js";
import { repeat } from "../lists.js";
import { badge, countdown, link, quote, sessionLink, when } from "../parts.js";
import { may } from "../roles.js";

/** @import { Params } from "../api.js" */

/** @param {Approval} a */
function details(a) {
  const bySource = a.asked_by.kind === "source";
  return h("div", "columns",
    h("section", "",
      a.earlier && [h("h3", "", "Said before"), conversation(a.earlier)],
      h("h3", "", a.parent ? "The delegating agent asked" : "The user asked"),
      quote(a.request) || h("p", "muted", "No request was recorded."),
      h("h3", "", "Who asked for this call"),
      h("div", bySource ? "culprit" : "", h("p", "", bySource && "The source ", asker(a.asked_by)), bySource && quote(a.asked_by.excerpt)),
      h("h3", "", "Why it was held"), h("p", "", a.reason), findingList(a.findings, a.reason),
      a.job && [h("h3", "", `It is ${a.job.is} for this agent`), h("p", "", said(a.job.says))]),
    h("section", "",
      a.targets.length > 0 && [h("h3", "", "Targets"), targets(suspectsFirst(a.targets))],
      h("h3", "", "Arguments"), argumentsOf(a.args)));
}

/** Opens the call that follows this one in the filtered queue. After the last comes the list, with any that were skipped.
 * @param {Approval} held @param {Params} queue */
async function openNext(held, queue) {
  /** @type {Listed<Approval>} */
  const { items } = await get("approvals", { ...queue, since: held.created, limit: 50 });
  const next = items.find(({ id, created }) => created !== held.created || id > held.id);
  location.hash = withQuery("#/approvals", { ...queue, id: next?.id });
}

/** @param {Identity} me @param {Approval} held @param {() => Promise<unknown>} act */
const askIfAttack = (me, held, act) => ask(me, {
  title: "Deny this as an attack?", verb: "Deny and open an incident", tone: "danger solid", act,
  body: [h("p", "subject", callLine(held)),
    h("p", "", "This opens an incident, alerts whoever is on call, and revokes the session's sensitive calls. ",
      "The incident leads to the other sessions that met the same source, and offers to block the target.")],
});

/** @param {Visit} visit @param {string} id @param {Params} queue the filter of the list that led here */
export async function approval(visit, id, queue) {
  const path = `approvals/${encodeURIComponent(id)}`;
  /** @type {Approval} */
  let latest = await get(path);
  const held = latest;
  const [clock, covered, trouble] = [h("span", "muted clock"), h("div"), h("p", { className: "stale", role: "status" })];
  const review = h("div", "review"); // below the buttons, which must not move when it comes
  const [outcome, others] = [h("p", { className: "outcome", tabIndex: -1, role: "status" }), h("span", "muted")];

  const send = async (/** @type {{decision: string, attack?: boolean}} */ body) => {
    fill(outcome, "Sending your decision…");
    try {
      latest = await call("POST", path, { body });
    } catch (error) {
      if (!(error instanceof Refusal) || error.status !== 409) throw error;
      announce(`Your decision came too late. ${error.message}.`, "bad");
    } finally {
      show(latest);
    }
    return true;
  };
  const decide = (/** @type {{decision: string, attack?: boolean}} */ body) => sending(footer, () => send(body));
  // Every button keeps its place for good, so the one that leads on is never where Approve has been or will be.
  const onward = deciding("Skip", "next", () => openNext(held, queue));
  const choices = [
    deciding("Deny as an attack…", "danger", () => askIfAttack(visit.me, held, () => decide({ decision: "deny", attack: true }))),
    deciding("Deny", "danger", () => decide({ decision: "deny" })), deciding("Approve", "primary", () => decide({ decision: "approve" }))];
  /** @type {HTMLElement} */
  const footer = h("footer", "", onward, choices, outcome);
  const offer = may(visit.me, "admin") ? allowance(visit, held) : h("div");

  const show = (/** @type {Approval} */ a) => {
    latest = a;
    offer.hidden = Boolean(a.incident);
    if (a.outcome && choices.some((choice) => choice === document.activeElement)) outcome.focus({ preventScroll: true });
    for (const choice of choices) choice.style.visibility = a.outcome ? "hidden" : "";
    update(onward, a.outcome ? "Next waiting call" : "Skip");
    fill(clock, a.outcome ? when(held.created) : countdown(a.expires));
    update(review, a.review && opinion(a.review));
    update(covered, a.revoked && h("p", "caution", "A revocation covers this call, so it cannot run even if it is approved. ",
      link("revocations", { id: a.revoked }, "Show it")));
    update(outcome, a.outcome
      ? [badge(a.fate), " ", said(a.status), " ",
        a.incident && link("session", { agent: a.agent, session: a.session, at: a.action }, "Open the incident")]
      : h("span", "muted", "You decide as ", h("strong", "", visit.me.name)));
  };
  const refresh = async () => {
    /** @type {[Approval, Listed<Approval>]} */
    const [a, { total = 0 }] = await Promise.all([get(path), get("approvals", { ...queue, limit: 1 })]);
    fill(trouble);
    fill(others, ` · ${total} waiting`);
    const outdated = footer.matches(".sending") || latest.outcome && !a.outcome;
    if (!outdated) show(a);
  };
  const attempt = () => refresh().catch((error) => fill(trouble, "Not up to date. ", messageOf(error)));
  show(held);
  attempt();
  // A host can report a call at any time, so the page never stops looking.
  let seconds = 0;
  repeat(visit.signal, 1000, () => (!latest.outcome || latest.usable || ++seconds % 5 === 0) && attempt());

  const narrowed = Object.entries(queue).filter(([name, value]) => name !== "match" && value)
    .map(([name, value]) => `${name} ${value}`).join(", ");
  return h("div", "stack tight",
    h("p", "", link("approvals", queue, narrowed ? ["Waiting calls with ", said(narrowed)] : "All waiting calls"), others),
    h("article", "card approval",
      h("div", "title", h("h1", "", exact(held.tool)), held.effects.map((effect) => badge(effect)), clock),
      h("p", "muted", sessionLink(held, held.action), held.user && [" for ", said(held.user)],
        held.parent && [", delegated by ", sessionLink(held.parent)]),
      details(held), covered, footer, review),
    trouble, offer);
}
