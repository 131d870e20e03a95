import { allowance } from "../allowing.js";
import { call, get, now, Refusal } from "../api.js";
import { argumentsOf, asker, conversation, findingList, targets } from "../calls.js";
import { deciding } from "../deciding.js";
import { announce, button, exact, fill, h, messageOf, said } from "../dom.js";
import { repeat } from "../lists.js";
import { badge, countdown, link, quote, sessionLink, when } from "../parts.js";
import { may } from "../roles.js";

/** @param {Approval} a */
function details(a) {
  const bySource = a.asked_by.kind === "source";
  return h("div", "columns",
    h("section", "",
      a.earlier && [h("h3", "", "Said before"), conversation(a.earlier)],
      h("h3", "", "The user asked"), quote(a.request) || h("p", "muted", "No request was recorded."),
      h("h3", "", "Who asked for this call"),
      h("div", bySource ? "culprit" : "", h("p", "", bySource && "The source ", asker(a.asked_by)), bySource && quote(a.asked_by.excerpt)),
      h("h3", "", "Why it was held"), h("p", "", a.reason), findingList(a.findings, a.reason)),
    h("section", "",
      a.targets.length > 0 && [h("h3", "", "Targets"), targets(a.targets)],
      h("h3", "", "Arguments"), argumentsOf(a.args)));
}

/** @param {Approval} a */
function outcome({ outcome: how, by, confirmation, fate }) {
  const endings = new Map([
    ["approved", `Approved by ${by}.`], ["denied", `Denied by ${by}.`], ["expired", "Nobody decided in time."], ["skipped", "The agent's host did not wait for a decision here."],
  ]);
  const confirming = confirmation === "confirmed" ? " The agent has confirmed it." : confirmation && ` When the agent asked to run it, the answer was "${confirmation}".`;
  return h("p", "outcome", badge(fate), " ", endings.get(how ?? ""), confirming);
}

/** @param {string} after is a call's id */
async function openNext(after) {
  /** @type {Listed<Approval>} */
  const { items } = await get("approvals", { limit: 2 });
  const next = items.find(({ id }) => id !== after);
  location.hash = next ? `#/approvals?id=${encodeURIComponent(next.id)}` : "#/approvals";
}

/** @param {Visit} visit @param {string} id */
export async function approval(visit, id) {
  const path = `approvals/${encodeURIComponent(id)}`;
  /** @type {Approval} */
  const held = await get(path);
  const [clock, covered, trouble] = [h("span", "muted clock"), h("div"), h("p", { className: "stale", role: "status" })];
  const footer = h("footer", { tabIndex: -1, role: "status" });
  let [shown, ended, revoked] = ["", false, held.revoked];

  const show = (/** @type {Approval} */ a) => {
    if (ended && !a.outcome) return; // an answer from before the decision
    [ended, revoked] = [Boolean(a.outcome), a.revoked];
    const mayYetRun = !ended || a.fate === "approved" && !a.confirmation;
    fill(covered, mayYetRun && a.revoked && h("p", "caution", "A revocation covers this call, so it cannot run even if it is approved. ", link("revocations", { id: a.revoked }, "Show it")));
    if (shown === (shown = JSON.stringify([a.outcome, a.fate, a.confirmation]))) return;
    const focused = footer.contains(document.activeElement);
    fill(clock, ended ? when(a.created) : countdown(a.expires));
    fill(footer, ended ? [outcome(a), button("Next waiting call", "", () => openNext(id))] : [
      h("span", "muted", "You decide as ", h("strong", "", visit.me.name)),
      deciding("Deny", "danger", () => decide("deny")), deciding("Approve", "primary", () => decide("approve"))]);
    if (focused) footer.focus({ preventScroll: true });
  };
  const refresh = () => get(path).then((/** @type {Approval} */ a) => {
    fill(trouble);
    show(a);
    return !a.outcome || a.fate === "approved" && !a.confirmation && Date.parse(a.expires) > now();
  }, (error) => fill(trouble, "Not up to date. ", messageOf(error)));
  const decide = async (/** @type {"approve" | "deny"} */ decision) => {
    try {
      show({ ...await call("POST", path, { body: { decision } }), revoked });
    } catch (error) {
      if (!(error instanceof Refusal) || error.status !== 409) throw error;
      announce(`Your decision came too late. ${error.message}.`, "bad");
    }
    await refresh();
  };
  show(held);
  repeat(visit.signal, 1000, refresh);

  return h("div", "stack tight", h("p", "", link("approvals", {}, "All waiting calls")),
    h("article", "card approval",
      h("div", "title", h("h1", "", exact(held.tool)), held.effects.map((effect) => badge(effect)), clock),
      h("p", "muted", sessionLink(held, held.action), held.user && [" for ", said(held.user)]),
      details(held), covered, footer),
    trouble, may(visit.me, "admin") && allowance(visit, held));
}
