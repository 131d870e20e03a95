// Every control that approves, denies, revokes, restores, closes or allows is made here. None takes a click until
// it has been in sight, in one place, for longer than a double click lasts, so none can take a click meant for another.
import { announce, button, fill, guarded, h, messageOf } from "./dom.js";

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
  const steady = performance.now() - (seen.get(control)?.since ?? 0) >= steadyMillis && !control.closest(".sending");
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

/** Runs work while no deciding control in the box takes a click.
 * @template T @param {Element} box @param {() => Promise<T>} work */
export async function sending(box, work) {
  box.classList.add("sending");
  look();
  try {
    return await work();
  } finally {
    box.classList.remove("sending");
  }
}

/**
 * Names what is about to be done, and who does it, before it is. It resolves to what act gave, or to nothing if it was not done.
 * A request that has left cannot be recalled. So Cancel then has undo reverse it as soon as it is answered, and without undo is disabled.
 * @template T
 * @param {Identity} me
 * @param {{title: string, body: Child, verb: string, tone?: string,
 *   act: (values: Record<string, string>) => Promise<T>, undo?: (done: T) => Promise<unknown>}} question
 * @returns {Promise<T | undefined>}
 */
export function ask(me, { title, body, verb, tone = "primary", act, undo }) {
  const note = h("p", { className: "note", role: "alert" });
  const fields = h("form", { onsubmit: (event) => event.preventDefault() }, body);
  /** @type {T | undefined} */
  let done;
  let cancelled = false;
  const cancel = () => {
    if (!dialog.matches(".sending")) return dialog.close();
    cancelled = Boolean(undo);
    if (cancelled) fill(note, "Cancelling…");
  };
  const send = async () => {
    const values = [...new FormData(fields)].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value);
    const answer = await act(Object.fromEntries(values));
    if (cancelled) {
      await undo?.(answer);
      announce("Cancelled. The request had already left, so it was undone.");
    } else {
      done = answer;
    }
    dialog.close();
  };
  const fail = (/** @type {unknown} */ error) => {
    const message = `${messageOf(error)}${cancelled ? " It may be in force although you cancelled, so check the list." : ""}`;
    if (dialog.open) fill(note, h("span", "stale", message));
    else announce(message, "bad");
  };
  const agree = async () => {
    fill(note, "Sending…");
    [cancelled, cancelButton.disabled] = [false, !undo];
    await sending(dialog, send).catch(fail);
    cancelButton.disabled = false;
  };
  const cancelButton = button("Cancel", "", cancel);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { className: "card", ariaLabel: title, oncancel: guarded(cancel) },
    h("h2", { tabIndex: -1, autofocus: true }, title), fields, note,
    h("footer", "", h("span", "muted", "You act as ", h("strong", "", me.name)), cancelButton, deciding(verb, tone, agree)));
  document.body.append(dialog);
  dialog.showModal();
  look();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(done);
  }));
}
