import { call, forgetToken, get, Refusal, savedToken, saveToken } from "./api.js";
import { announce, button, field, fill, find, form, h, messageOf } from "./dom.js";
import { approvals } from "./pages/approvals.js";
import { findings } from "./pages/findings.js";
import { related } from "./pages/related.js";
import { revocations } from "./pages/revocations.js";
import { session } from "./pages/session.js";
import { threatMap } from "./pages/threat-map.js";
import { empty, link } from "./parts.js";

/** @type {Array<{name: string, title: string, draw: (visit: Visit) => Promise<Node>, unlisted?: boolean}>} */
const pages = [
  { name: "approvals", title: "Approvals", draw: approvals },
  { name: "findings", title: "Findings", draw: findings },
  { name: "revocations", title: "Revocations", draw: revocations },
  { name: "threat-map", title: "Threat map", draw: threatMap },
  { name: "session", title: "Session", draw: session, unlisted: true },
  { name: "related", title: "Same source or target", draw: related, unlisted: true },
];

const main = find("main");
let leave = new AbortController();

/** @param {string} token @param {boolean} stay */
async function signIn(token, stay) {
  const invalid = new Error("This token is not valid.");
  if (!/^[!-~]+$/.test(token)) throw invalid;
  /** @type {Identity} */
  const me = await call("GET", "whoami", { token }).catch((error) => {
    throw error instanceof Refusal && error.status === 401 ? invalid : error;
  });
  if (me.role === "agent") throw new Error("This is an agent's token. Use a viewer's, an approver's or an admin's.");
  saveToken(token, stay);
}

function signOut() {
  forgetToken();
  return route();
}

function askForToken() {
  const submit = (/** @type {Record<string, string>} */ { token = "", stay }) => signIn(token, Boolean(stay)).then(route);
  document.title = "Sign in · whoasked";
  fill(find("nav"));
  fill(find("#account"));
  fill(main, form("card sign-in", submit,
    h("h1", "", "Sign in"),
    field("Token", { name: "token", type: "password", required: true, autocomplete: "current-password" }),
    h("label", "check", h("input", { type: "checkbox", name: "stay" }), "Stay signed in on this device"),
    h("button", "primary", "Sign in"),
    h("p", "muted", "An admin makes one with ", h("code", "", "whoasked token add NAME --role approver")),
  ));
  find("input").focus();
}

/** @param {Identity} me @param {string} name @returns {typeof pages[number] | undefined} */
function drawHeader(me, name) {
  const offered = pages.filter((page) => !page.unlisted && (page.name !== "approvals" || me.role !== "viewer"));
  const current = name ? pages.find((page) => page.name === name) : offered[0];
  fill(find("nav"), offered.map((page) => Object.assign(link(page.name, {}, page.title), { ariaCurrent: page === current ? "page" : null })));
  fill(find("#account"), h("span", "muted", me.name === me.role ? me.name : `${me.name} (${me.role})`), button("Sign out", "quiet", signOut));
  document.title = `${current?.title ?? "Not found"} · whoasked`;
  return current;
}

async function route() {
  leave.abort();
  const { signal } = (leave = new AbortController());
  if (location.hash.startsWith("#token=")) {
    const token = location.hash.slice("#token=".length);
    history.replaceState(null, "", "#/");
    await signIn(token, false).catch((error) => announce(messageOf(error), "bad"));
  }
  if (!savedToken()) return askForToken();
  const [, name, search] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  main.ariaBusy = "true";
  let content;
  try {
    const me = await get("whoami");
    if (signal.aborted) return;
    content = await drawHeader(me, name)?.draw({ query: new URLSearchParams(search), me, signal, reload: route });
  } catch (error) {
    content = empty(messageOf(error), button("Try again", "", route));
  }
  if (signal.aborted) return;
  fill(main, content ?? empty("There is no such page."));
  main.ariaBusy = null;
  main.focus({ preventScroll: true });
}

addEventListener("hashchange", () => route().then(() => scrollTo(0, 0)));
addEventListener("signedout", () => {
  announce("Your token is no longer valid.", "bad");
  signOut();
});
route();
