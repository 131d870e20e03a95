// The list only leads to calls. A call is decided on a page of its own, where no other call's button exists.
import { argumentLine, asker, callLine } from "../calls.js";
import { h, said } from "../dom.js";
import { chosenIn, filterForm, listing, table, tabs, typed, withTotal } from "../lists.js";
import { badge, brief, count, countdown, heading, link, when } from "../parts.js";
import { approval } from "./approval.js";

const filters = typed("Agent", "User", "Tool", "Target", "Session");

/** @param {{agent: string, session: string, user?: string}} call */
const whose = ({ agent, session, user }) => [`${agent} / `, said(brief(session, 60)), user && h("p", "muted", "for ", said(brief(user)))];

/** A call's page keeps the list's filter, for the calls that follow it.
 * @param {Visit} visit @param {string | undefined} id @param {Approval | Entry} call */
const callLink = ({ query }, id, call) => link("approvals", { ...Object.fromEntries(query), state: "", cursor: "", id }, callLine(call));

/** @param {Visit} visit */
function waiting(visit) {
  /** @type {Array<[string, string?, boolean?]>} */
  const columns = [["Call"], ["Asked by", "20%", true], ["Session", "22%"], ["Ends", "110px"]];
  const row = (/** @type {Approval} */ a) => [
    [callLink(visit, a.id, a), argumentLine(a), h("p", "muted", said(brief(a.request, 120)))],
    asker(a.asked_by), whose(a), countdown(a.expires),
  ];
  return listing(visit, {
    path: "approvals", filters, params: { order: "oldest" }, every: 1000, none: "Nothing is waiting. Held calls appear here as they come.",
    summary({ total = 0 }) {
      document.title = `${total > 0 ? `(${total}) ` : ""}Approvals · whoasked`;
      return `${count(total, "call")} waiting, oldest first`;
    },
    draw: (/** @type {Approval[]} */ items) => table(columns, items.map(row)),
  });
}

/** @param {Visit} visit */
function past(visit) {
  return listing(visit, {
    path: "events", filters, params: { type: "action", verdict: "hold", mode: "gated" }, none: "No call has been held.",
    load: withTotal("records"), summary: ({ total = 0 }) => `${count(total, "held call")}, newest first`,
    draw: (/** @type {Entry[]} */ items) => table([["Call"], ["Fate", "120px"], ["Session", "26%"], ["Held", "200px"]], items.map((e) => [
      [callLink(visit, e.verdict?.approval, e), argumentLine(e)], badge(e.fate), whose(e), when(e.received),
    ])),
  });
}

/** @param {Visit} visit */
export async function approvals(visit) {
  const id = visit.query.get("id");
  if (id) return approval(visit, id, chosenIn(visit.query, filters));
  return h("div", "", heading("Approvals", "Calls that a person must agree to."),
    tabs(visit, [["waiting", "Waiting"], ["all", "All held calls"]]),
    filterForm(visit, filters), await (visit.query.get("state") === "all" ? past(visit) : waiting(visit)));
}
