import { get } from "../api.js";
import { exact, h } from "../dom.js";
import { filterForm, typed } from "../lists.js";
import { badge, count, empty, folded, heading, sessionLink } from "../parts.js";

/** @param {JobChange} change */
function card({ agent, first, tools, yaml, tasks, interrupted_before: before, interrupted_after: after, backtest: b, changed }) {
  return h("article", "card",
    h("div", "title", h("h2", "", exact(agent)), first ? badge("no job yet", "warn") : badge(count(tools.length, "tool"))),
    h("p", "", `With this change, ${after} of ${count(tasks, "task")} would have been interrupted, where ${before} were. `,
      `It would have let ${count(b.looser, "call")} more through, and held ${b.stricter} more.`),
    b.dangerous > 0 && h("p", "caution", `${b.dangerous} of those that it lets through belonged to an incident, or a person refused them.`),
    h("pre", "", yaml),
    changed.length > 0 && folded("Calls whose verdict changes", () => h("ul", "plain hits", changed.map((c) =>
      h("li", "", exact(c.tool), ` ${c.before} → ${c.after} `, sessionLink(c, c.action))))));
}

/** The service reads a week of calls for this, so the page asks once. @param {Visit} visit */
export async function jobs(visit) {
  /** @type {Listed<JobChange>} */
  const { items } = await get("job-drafts", { agent: visit.query.get("agent") ?? "" });
  return h("div", "", heading("Jobs",
    "What has become common in the last seven days, and is not in the agent's job. Nothing changes until you add it to a rules file."),
    filterForm(visit, typed("Agent")),
    items.length > 0 ? h("div", "stack", items.map(card)) : empty("No job lacks anything that recurs."));
}
