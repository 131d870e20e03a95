// The only way that text reaches the page. Strings become text nodes, never
// HTML, and whatever could hide in them or reorder them is spelled out.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Array<Leaf | Leaf[]>} Child */

const unseen = String.raw`(?:(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+`;
// Padding could push the end of a value out of sight.
const padding = String.raw`[\n\t ]{4,}`;
const suspicious = new RegExp(`(${unseen})|${padding}`, "gu");
const maxMarks = 500;

/** @param {string} run */
function spell(run) {
  return Array.from(run, (c) => `\\u{${c.codePointAt(0)?.toString(16).toUpperCase()}}`).join("");
}

/** @param {string} text @returns {Array<Node | string>} */
function reveal(text) {
  /** @type {Array<Node | string>} */
  const nodes = [];
  let plain = "";
  let at = 0;
  for (const match of text.matchAll(suspicious)) {
    const [run, hidden] = match;
    if (!hidden && run.length < 60 && run.split("\n").length < 5) continue;
    const shown = hidden ? spell(run) : `[${run.length} blanks]`;
    plain += text.slice(at, match.index);
    at = match.index + run.length;
    if (nodes.length >= 2 * maxMarks) {
      plain += shown;
      continue;
    }
    const mark = document.createElement("mark");
    mark.textContent = shown;
    mark.title = "Characters that would not show";
    nodes.push(plain, mark);
    plain = "";
  }
  return [...nodes, plain + text.slice(at)];
}

/**
 * Makes an element. Props is its class, or its properties.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Partial<HTMLElementTagNameMap[K]>} [props]
 * @param {Child[]} children
 */
export function h(tag, props = "", ...children) {
  const element = document.createElement(tag);
  if (props) Object.assign(element, typeof props === "string" ? { className: props } : props);
  fill(element, ...children);
  return element;
}

/** Replaces what an element holds. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(2)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(...reveal(String(child)));
  }
}

/** Fills an element only if that changes it, so that a link stays under the pointer and a screen reader does not repeat itself.
 * @param {Element} element @param {Child[]} children */
export function update(element, ...children) {
  const next = /** @type {Element} */ (element.cloneNode());
  fill(next, ...children);
  if (!next.isEqualNode(element)) element.replaceChildren(...next.childNodes);
}

/** Someone else's words, whose direction must not affect those around them. @param {string | undefined} text */
export const said = (text) => h("bdi", "", text);

/** A name or address. Each word runs in its own script's direction, and what punctuation divides stays in its stored order.
 * @param {string | undefined} text */
export function exact(text = "") {
  const line = text.replace(/[\n\t]/g, spell);
  return h("code", "exact", /[^ -~]/.test(line) && line.length < 2000 ? line.split(/([!-/:-@[-`{-~]+)/).map(said) : line);
}

/** @param {string} selector */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

let noticeTimer = 0;

/** Shows a message for a moment, and has screen readers say it. @param {string} text @param {string} [tone] */
export function announce(text, tone = "") {
  fill(find("#notice"), h("p", tone, text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(find("#notice")), tone ? 10_000 : 4000);
}

/** Returns a handler that ignores repeats while work runs, and shows its failure. @param {() => unknown} work */
export function guarded(work) {
  let busy = false;
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await work();
    } catch (error) {
      announce(messageOf(error), "bad");
    } finally {
      busy = false;
    }
  };
}

/** @param {string} label @param {string} className @param {() => unknown} work */
export const button = (label, className, work) => h("button", { type: "button", className, onclick: guarded(work) }, label);

/** Makes a form, whose filled-in fields go to submit.
 * @param {string} className @param {(values: Record<string, string>) => unknown} submit @param {Child[]} children */
export function form(className, submit, ...children) {
  const element = h("form", className, ...children);
  const values = () => [...new FormData(element)].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value);
  element.onsubmit = guarded(() => submit(Object.fromEntries(values())));
  return element;
}

/** @param {string} label @param {Partial<HTMLInputElement>} props */
export function field(label, props) {
  return h("label", "", h("span", "", label), h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: false, ...props }));
}

/** @param {string} label @param {string} name @param {string[][]} options pairs of value and text @param {string | null} [chosen] */
export function choice(label, name, options, chosen) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text ?? value));
  return h("label", "", h("span", "", label), h("select", { name }, items));
}
