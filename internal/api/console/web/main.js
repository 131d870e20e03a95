import { get } from "./api.js";
import { credential, forgetCredential } from "./credential.js";
import { announce, button, fill, find, h, messageOf } from "./dom.js";
import { hideKillSwitch, watchKillSwitch } from "./kill-switch.js";
import { agents } from "./pages/agents.js";
import { approvals } from "./pages/approvals.js";
import { exceptions } from "./pages/exceptions.js";
import { findings } from "./pages/findings.js";
import { incidents } from "./pages/incidents.js";
import { jobs } from "./pages/jobs.js";
import { related } from "./pages/related.js";
import { revocations } from "./pages/revocations.js";
import { search } from "./pages/search.js";
import { session } from "./pages/session.js";
import { threatMap } from "./pages/threat-map.js";
import { empty, link } from "./parts.js";
import { may, seesAllAgents } from "./roles.js";
import { signInFromLink, signInScreen } from "./sign-in.js";

/** @type {Array<{name: string, title: string, draw: (visit: Visit) => Promise<Node>, listed?: (me: Identity) => boolean}>} */
const pages = [
  { name: "approvals", title: "Approvals", draw: approvals, listed: (me) => may(me, "approver") },
  { name: "incidents", title: "Incidents", draw: incidents },
  { name: "findings", title: "Findings", draw: findings },
  { name: "search", title: "Search", draw: search },
  { name: "revocations", title: "Revocations", draw: revocations },
  { name: "jobs", title: "Jobs", draw: jobs, listed: seesAllAgents },
  { name: "exceptions", title: "Exceptions", draw: exceptions, listed: seesAllAgents },
  { name: "agents", title: "Agents", draw: agents },
  { name: "threat-map", title: "Threat map", draw: threatMap },
  { name: "session", title: "Session", draw: session, listed: () => false },
  { name: "related", title: "Same source or target", draw: related, listed: () => false },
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
  hideKillSwitch();
  fill(main, await signInScreen(route));
  settle();
  main.querySelector("input")?.focus();
}

function settle() {
  main.ariaBusy = null;
  main.inert = false;
}

/** @param {Identity} me @param {string} name @returns {typeof pages[number] | undefined} */
function drawHeader(me, name) {
  const offered = pages.filter((page) => page.listed?.(me) ?? true);
  const current = name ? pages.find((page) => page.name === name) : offered[0];
  fill(find("nav"), offered.map((page) => Object.assign(link(page.name, {}, page.title), { ariaCurrent: page === current ? "page" : null })));
  fill(find("#account"), h("span", "", h("strong", "", me.name), me.name !== me.role && h("span", "muted", ` (${me.role})`)), button("Sign out", "quiet", signOut));
  document.title = `${current?.title ?? "Not found"} · whoasked`;
  return current;
}

async function route() {
  leave.abort();
  const { signal } = (leave = new AbortController());
  // The page that is being left may be another call's, or another person's.
  main.ariaBusy = "true";
  main.inert = true;
  document.querySelector("dialog")?.close();
  await signInFromLink();
  if (!credential()) return askToSignIn();
  const [, name, search] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  let content;
  let known = false;
  try {
    const [me] = await Promise.all([get("whoami"), watchKillSwitch(signal)]);
    if (signal.aborted) return;
    known = true;
    const page = drawHeader(me, name);
    content = await page?.draw({ page: page.name, query: new URLSearchParams(search), me, signal, reload: route });
  } catch (error) {
    content = empty(messageOf(error), button("Try again", "", route));
    if (!known && !signal.aborted) { // as while the company's provider is down
      fill(find("nav"));
      fill(find("#account"), button("Sign out", "quiet", signOut));
      content = h("div", "", content, await signInScreen(route));
    }
  }
  if (signal.aborted) return;
  fill(main, content ?? empty("There is no such page."));
  settle();
  main.focus({ preventScroll: true });
}

async function arrive() {
  await route();
  scrollTo(0, 0);
  main.querySelector(".in-sight")?.scrollIntoView({ block: "center" });
}

addEventListener("hashchange", arrive);
addEventListener("signedout", (event) => {
  announce(/** @type {CustomEvent<string>} */ (event).detail, "bad");
  signOut();
});
arrive();
