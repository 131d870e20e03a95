import { get } from "./api.js";
import { credential, forgetCredential } from "./credential.js";
import { announce, button, fill, find, h, messageOf } from "./dom.js";
import { approvals } from "./pages/approvals.js";
import { findings } from "./pages/findings.js";
import { related } from "./pages/related.js";
import { revocations } from "./pages/revocations.js";
import { session } from "./pages/session.js";
import { threatMap } from "./pages/threat-map.js";
import { empty, link } from "./parts.js";
import { signInFromLink, signInScreen } from "./sign-in.js";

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

function signOut() {
  forgetCredential();
  return route();
}

async function askToSignIn() {
  document.title = "Sign in · whoasked";
  fill(find("nav"));
  fill(find("#account"));
  fill(main, await signInScreen(route));
  main.ariaBusy = null;
  main.querySelector("input")?.focus();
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
  await signInFromLink();
  if (!credential()) return askToSignIn();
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
addEventListener("signedout", (event) => {
  announce(/** @type {CustomEvent<string>} */ (event).detail, "bad");
  signOut();
});
route();
