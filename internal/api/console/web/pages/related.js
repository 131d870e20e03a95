import { call, catchUp, get } from "../api.js";
import { announce, button, exact, h } from "../dom.js";
import { badge, empty, heading, link, paged, ruling, sessionLink, table, when } from "../parts.js";

/** Gives one row to each session. @param {Entry[]} entries newest first */
function sessionTable(entries) {
  /** @type {Map<string, Entry[]>} */
  const sessions = new Map();
  for (const entry of entries.filter((e) => e.session)) {
    const key = `${entry.agent}/${entry.session}`;
    sessions.set(key, [...(sessions.get(key) ?? []), entry]);
  }
  if (sessions.size === 0) return empty("No stored session matches.");
  return table(["Session", "User", "What happened", "Last"], [...sessions.values()].map((own) => {
    const calls = new Map(own.flatMap(({ verdict: v }) => (v ? [[`${v.verdict} ${v.mode} ${v.tool}`, v]] : [])));
    const happened = h("ul", "plain",
      own.some((e) => e.type === "source") && h("li", "", "read it"),
      [...calls.values()].map((v) => h("li", "", exact(v.tool), " ", ruling(v.would_be ?? v.verdict, v.mode))),
      own.some((e) => e.outcome === "executed") && h("li", "", badge("the call ran", "warn")));
    return [sessionLink(own[0]), exact(own[0].user), happened, when(own[0].received)];
  }));
}

/** @param {string} target @param {Visit} visit */
async function blockPanel(target, { me, reload }) {
  /** @type {Listed<Revocation>} */
  const { items } = await get("revocations", { target, limit: 1000 });
  const blocked = items.some((r) => !r.agent && !r.session && !r.tool && !r.effect);
  const block = async () => {
    await call("POST", "revocations", { body: { target, reason: "blocked from the console" } });
    announce("Blocked for every agent.");
    reload();
  };
  const offer = me.role === "admin" ? button("Block this target everywhere", "danger solid", block) : h("span", "muted", "An admin can block it.");
  return h("section", "card block",
    h("div", "", h("h3", "", "Target"), exact(target),
      target.includes("*") && h("p", "stale", "This holds a *, so blocking it also blocks every target that it matches.")),
    blocked ? h("p", "", badge("blocked everywhere", "bad"), " ", link("revocations", {}, "Revocations")) : offer);
}

/** @param {Visit} visit */
export async function related(visit) {
  const titles = { target: "Used this target", digest: "Read the same text", origin: "Read from the same place" };
  const values = (/** @type {string} */ key) => visit.query.getAll(key).filter(Boolean);
  const asked = Object.entries(titles).flatMap(([key, title]) => values(key).map((value) => ({ key, title, value })));
  if (asked.length === 0) return empty("This link names no source or target.");
  await catchUp();
  const sections = await Promise.all([...values("target").map((target) => blockPanel(target, visit)), ...asked.map(async ({ key, title, value }) => h("section", "",
    h("h2", "", title, " ", h("small", "muted", exact(key === "digest" ? value.slice(0, 12) : value))),
    await paged((cursor) => get("events", { [key]: value, order: "newest", limit: 200, cursor }), sessionTable)))]);
  return h("div", "", heading("Same source or target", "Every stored session that met them, newest first."), sections);
}
