import { h, said } from "../dom.js";
import { filterForm, oneOf, table, typed, wholeListing } from "../lists.js";
import { badge, brief, heading, link, when } from "../parts.js";

const filters = [...typed("Name", "Owner", "Kind"), oneOf("Profile", ["observe", "balanced", "strict"])];

/** @param {Agent} a */
const row = (a) => [
  [link("search", { agent: a.name, match: "whole" }, a.name), " ",
    a.state !== "seen" && badge(a.state, a.state === "never seen" ? "warn" : "bad"),
    h("p", "muted", said(brief([a.kind, a.version].filter(Boolean).join(" "))), a.hooks && ` with hooks ${a.hooks}`)],
  said(a.owner), badge(a.profile, a.profile === "observe" ? "warn" : ""), a.last_seen ? when(a.last_seen) : "never",
  a.expires ? when(a.expires) : "never",
];

/** @param {Visit} visit */
export async function agents(visit) {
  return h("div", "", heading("Agents",
    "Every agent that has a token. Those that need attention come first, and then those that have been quiet longest."),
    filterForm(visit, filters),
    await wholeListing(visit, {
      path: "agents", params: { sort: "worst" }, filters, noun: "agent", none: "No agent has a token.",
      draw: (/** @type {Agent[]} */ items) =>
        table([["Agent"], ["Owner", "20%"], ["Profile", "110px"], ["Last seen", "200px", true], ["Token ends", "200px", true]],
          items.map(row)),
    }));
}
