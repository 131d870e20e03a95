import { call, get, Refusal } from "../api.js";
import { announce, button, exact, fill, h, messageOf } from "../dom.js";
import { asker, badge, count, data, empty, findingList, heading, link, quote, sessionLink, targets } from "../parts.js";

const pollMillis = 1000;
const pageSize = 100;
const drawnAtOnce = 50_000;

/** One waiting call. Once it ends it keeps its place and size, so that no other call's button slides under a finger. */
class Card {
  /** @param {Approval} approval */
  constructor(approval) {
    this.approval = approval;
    this.waiting = true;
    this.deciding = false;
    this.clock = h("span", "muted clock");
    this.footer = h("footer", { tabIndex: -1 },
      button("Deny", "danger", () => this.decide("deny")),
      button("Approve", "primary", () => this.decide("approve")));
    const { tool, effects, agent, user } = approval;
    this.element = h("article", { className: "card approval", ariaLabel: `A call of ${agent}` },
      h("div", "title", h("h2", "", exact(tool)), effects.map((effect) => badge(effect)), this.clock),
      h("p", "muted", sessionLink(approval), user && [" for ", exact(user)]),
      details(approval), this.footer);
  }

  /** @param {"approve" | "deny"} decision */
  async decide(decision) {
    if (this.deciding) return;
    this.deciding = true;
    try {
      await call("POST", `approvals/${encodeURIComponent(this.approval.id)}`, { body: { decision } });
      this.end(decision === "approve" ? "Approved. This exact call may run once." : "Denied. The call will not run.", decision);
    } catch (error) {
      if (!(error instanceof Refusal) || ![404, 409].includes(error.status)) throw error;
      this.end(error.message);
    } finally {
      this.deciding = false;
    }
  }

  /** @param {string} text @param {string} [how] */
  end(text, how = "") {
    const focused = this.footer.contains(document.activeElement);
    this.waiting = false;
    this.element.classList.add("ended");
    fill(this.footer, h("p", `outcome ${how}`, text));
    fill(this.clock, "ended");
    if (focused) this.footer.focus({ preventScroll: true });
  }

  /** @param {boolean} listed */
  update(listed) {
    if (!this.waiting || this.deciding) return;
    const left = Math.max(0, Math.round((Date.parse(this.approval.expires) - Date.now()) / 1000));
    if (listed) fill(this.clock, left > 120 ? `${Math.round(left / 60)} min left` : `${left} s left`);
    else this.end(left === 0 ? "Expired. The call will not run." : "No longer waiting: decided elsewhere, or given up.");
  }
}

/** Megabytes of arguments are drawn only on request, or one call could freeze the page for all.
 * @param {Approval} a */
function argumentsOf({ args = {} }) {
  const text = JSON.stringify(args);
  if (text.length <= drawnAtOnce) return data(args);
  const box = h("div");
  fill(box, h("p", "stale", "Unusually large. Read it before you approve."),
    button(`Show all ${count(text.length, "character")}`, "more", () => fill(box, h("pre", "", text))));
  return box;
}

/** @param {Approval} a */
function details(a) {
  const bySource = a.asked_by.kind === "source";
  return h("div", "columns",
    h("section", "",
      h("h3", "", "The user asked"), quote(a.request) || h("p", "muted", "No request was recorded."),
      h("h3", "", "Who asked for this call"),
      h("div", bySource ? "culprit" : "", h("p", "", bySource && "The source ", asker(a.asked_by)), bySource && quote(a.asked_by.excerpt)),
      h("h3", "", "Why it waits"), h("p", "", a.reason), findingList(a.findings, a.reason)),
    h("section", "",
      a.targets.length > 0 && [h("h3", "", "Targets"), targets(a.targets)],
      h("h3", "", "What would be sent"), argumentsOf(a)));
}

/** @param {Visit} visit */
export async function approvals({ query, signal, reload }) {
  const id = query.get("id");
  /** @type {Map<string, Card>} */
  const cards = new Map();
  const list = h("div", "stack");
  const status = h("span", { role: "status" });
  const nothing = id ? empty("This call is no longer waiting.") : empty("Nothing is waiting.", "Held calls appear here as they come.");
  const tidy = button("Clear ended calls", "more", reload);

  const setStatus = (/** @type {string} */ text, tone = "") => {
    if (status.textContent !== text) fill(status, h("span", tone, text));
  };
  const refresh = async () => {
    /** @type {Listed<Approval>} */
    const { items, next } = await get("approvals", { id, agent: query.get("agent"), session: query.get("session"), limit: pageSize });
    if (signal.aborted) return;
    for (const approval of items.filter((item) => !cards.has(item.id))) {
      const card = new Card(approval);
      cards.set(approval.id, card);
      list.append(card.element);
      if (list.isConnected) announce(`A call of ${approval.agent} is waiting.`);
    }
    cards.forEach((card, key) => card.update(items.some((item) => item.id === key)));
    nothing.hidden = cards.size > 0;
    tidy.hidden = cards.size === items.length;
    setStatus(`${next ? "Over " : ""}${count(items.length, "call")} waiting`, "live");
    document.title = `${items.length > 0 ? `(${items.length}) ` : ""}Approvals · whoasked`;
  };
  const poll = async () => {
    if (signal.aborted) return;
    await refresh().catch((error) => setStatus(`Not up to date. ${messageOf(error)}`, "stale"));
    setTimeout(poll, pollMillis);
  };
  await refresh();
  setTimeout(poll, pollMillis);
  return h("div", "", heading("Approvals", status, query.size > 0 && [" · ", link("approvals", {}, "Show all")]), nothing, list, tidy);
}
