import { exceptionScope } from "../allowing.js";
import { call, now } from "../api.js";
import { ask } from "../deciding.js";
import { announce, button, exact, h, said } from "../dom.js";
import { filterForm, table, typed, wholeListing } from "../lists.js";
import { badge, count, heading, when } from "../parts.js";
import { may } from "../roles.js";

const filters = typed("Agent", "Tool", "Rule");
const noticeMillis = 14 * 24 * 3600 * 1000;

/** @param {Visit} visit @param {Exception} e */
async function undo({ me, reload }, e) {
  const done = await ask(me, {
    title: "Undo this exception?", verb: "Undo", tone: "danger solid", act: () => call("DELETE", `exceptions/${encodeURIComponent(e.id)}`),
    body: [h("p", "subject", exceptionScope(e)), e.also
      ? h("p", "caution", "Some such calls may still be allowed, by ", said(e.also.join(", ")), ".")
      : h("p", "", "The exception will no longer let such calls through.")],
  });
  if (!done) return;
  announce("The exception is undone.");
  reload();
}

/** @param {Visit} visit @param {Exception} e */
function row(visit, e) {
  const left = Date.parse(e.ends ?? "") - now();
  return [
    [exceptionScope(e), h("p", "muted", said(e.reason)), e.flaw && h("p", "stale", "It can never match: ", said(e.flaw))],
    e.file ? exact(e.file) : [said(e.by), e.created && h("p", "muted", when(e.created))],
    [count(e.uses ?? 0, "use"), e.last_used && h("p", "muted", "last ", when(e.last_used))],
    [e.expires, " ", left <= 0 ? badge("ended") : left < noticeMillis && badge("ends soon", "warn")],
    !e.file && may(visit.me, "admin") && button("Undo…", "", () => undo(visit, e)),
  ];
}

/** @param {Visit} visit */
export async function exceptions(visit) {
  return h("div", "", heading("Exceptions",
    "Calls that are let through for a time, although a rule objects. One in a rules file is undone there."), filterForm(visit, filters),
    await wholeListing(visit, {
      path: "exceptions", filters, noun: "exception", none: "There is no exception.",
      draw: (/** @type {Exception[]} */ items) =>
        table([["Allows"], ["From", "19%", true], ["Uses", "19%"], ["Ends", "130px", true], ["", "116px"]],
          items.map((e) => row(visit, e))),
    }));
}
