// "Allow this from now on" saves the service's own draft of an exception for a held call.
import { call, Refusal } from "./api.js";
import { ask } from "./deciding.js";
import { announce, button, exact, field, fill, h, messageOf, said } from "./dom.js";
import { count, link, sessionLink } from "./parts.js";

/** @param {Exception} e */
export function exceptionScope(e) {
  const keys = /** @type {const} */ (["agent", "tool", "target", "targets", "when", "rule", "rows"]);
  return h("span", "scope", keys.flatMap((key) => [e[key] ?? []].flat().map((value) =>
    [h("span", "", h("span", "muted", key.replace(/s$/, ""), " "), exact(value)), " "])));
}

/** @param {ExceptionPreview} preview */
function consequences({ exceptions, lets_through: words, backtest: b, changed = [] }) {
  return [
    ...exceptions.map((e) => h("p", "subject", exceptionScope(e))),
    h("p", "", said(words)),
    h("p", "", `Of this agent's ${count(b.calls, "call")} in the last seven days, it would have let ${b.looser} more through.`,
      b.undetermined > 0 && ` Too little was kept of ${b.undetermined} to tell.`),
    b.dangerous > 0 && h("p", "caution", `${b.dangerous} of them belonged to an incident, or a person refused them.`),
    h("ul", "plain hits", changed.slice(0, 5).map((c) =>
      h("li", "", exact(c.tool), " ", sessionLink(c, c.action), c.incident && h("strong", "stale", " rightly stopped")))),
    h("div", "fields", field("Reason", { name: "reason" }),
      field("Until", { name: "expires", type: "date", value: exceptions[0].expires })),
  ];
}

/** Fills itself once the service has said whether it offers an exception. It never does for a leaving secret.
 * @param {Visit} visit @param {{agent: string, session: string, action?: string}} held */
export function allowance({ me, signal }, { agent, session, action }) {
  const box = h("div", "allowance");
  const body = { agent, session, action };
  const offer = (/** @type {ExceptionPreview} */ preview) => button("Allow this from now on…", "", async () => {
    const act = (/** @type {Record<string, string>} */ terms) => call("POST", "exceptions", { body: { ...body, ...terms } });
    const undo = (/** @type {Listed<Exception>} */ { items: [added] }) => call("DELETE", `exceptions/${encodeURIComponent(added.id)}`);
    const question = { title: "Allow such calls from now on?", verb: "Save the exception", body: consequences(preview), act, undo };
    if (!(await ask(me, question))) return;
    announce("The exception is in force.");
    fill(box, h("p", "", "Later calls like this one are allowed. This call itself is not changed. ",
      link("exceptions", {}, "Show the exceptions")));
  });
  call("POST", "exception-drafts", { body, signal }).then(
    (preview) => fill(box, preview.exceptions.length > 0 && offer(preview)),
    (error) => fill(box, h("p", "muted",
      error instanceof Refusal && error.status === 409 ? `${error.message}.` : `No exception could be drafted. ${messageOf(error)}`)));
  return box;
}
