// Every control that approves, denies, revokes, restores, closes or allows is made here. None takes a click until
// it has been in sight, in one place, for longer than a double click lasts, so none can take a click meant for another.
import { button, fill, guarded, h, messageOf } from "./dom.js";

/** @import { Child } from "./dom.js" */

const steadyMillis = 600;
const lookMillis = 100;

/** @type {WeakMap<Element, {place: string, since: number}>} */
const seen = new WeakMap();

/** @param {Element} control */
function isSteady(control) {
  const { x, y, width } = control.getBoundingClientRect();
  const covered = document.hidden || document.querySelector("dialog[open]") !== control.closest("dialog");
  const place = [Math.round(x), Math.round(y), Math.round(width), covered].join();
  if (seen.get(control)?.place !== place) seen.set(control, { place, since: performance.now() });
  const steady = performance.now() - (seen.get(control)?.since ?? 0) >= steadyMillis;
  control.ariaDisabled = String(!steady);
  return steady;
}

const look = () => document.querySelectorAll(".deciding").forEach(isSteady);
setInterval(look, lookMillis);
document.addEventListener("visibilitychange", look);

/** @param {Child} label @param {string} className @param {() => unknown} work */
export function deciding(label, className, work) {
  const act = guarded(work);
  const control = h("button", { type: "button", className: `deciding ${className}`, ariaDisabled: "true" }, label);
  control.onclick = (event) => event.detail < 2 && isSteady(control) && act(event);
  return control;
}

/**
 * Names what is about to be done, and who does it, before it is. It resolves to whether it was done.
 * @param {Identity} me
 * @param {{title: string, body: Child, verb: string, tone?: string, act: (values: Record<string, string>) => Promise<unknown>}} question
 * @returns {Promise<boolean>}
 */
export function ask(me, { title, body, verb, tone = "primary", act }) {
  const problem = h("p", { className: "stale", role: "alert" });
  const fields = h("form", { onsubmit: (event) => event.preventDefault() }, body);
  const agree = async () => {
    const values = [...new FormData(fields)].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value);
    await act(Object.fromEntries(values)).then(() => dialog.close("done"), (error) => fill(problem, messageOf(error)));
  };
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { className: "card", ariaLabel: title }, h("h2", { tabIndex: -1, autofocus: true }, title), fields, problem,
    h("footer", "", h("span", "muted", "You act as ", h("strong", "", me.name)), button("Cancel", "", () => dialog.close()), deciding(verb, tone, agree)));
  document.body.append(dialog);
  dialog.showModal();
  look();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "done");
  }));
}
