import { get } from "../api.js";
import { exact, h, said } from "../dom.js";
import { filterForm, table, typed } from "../lists.js";
import { badge, chain, count, empty, heading } from "../parts.js";

const spans = [["", "30 days"], ["7d", "7 days"], ["24h", "24 hours"], ["90d", "90 days"]];
const guards = new Map(Object.entries({
  none: "Nothing: verdicts are not enforced",
  detectors: "Only the detectors",
  grants: "Grants name the targets",
  approval: "A person approves each call",
  ceiling: "The ceiling rules it out",
}));

/** @param {ThreatPath} p */
function history({ followed, directed, unstopped }) {
  const result = unstopped > 0 ? `${unstopped} not stopped` : "all stopped";
  if (directed > 0) return `Such content asked for ${count(directed, "call")}: ${result}`;
  return followed > 0 ? `${count(followed, "call")} came after such content` : "Possible, but not seen so far";
}

/** @param {ThreatPath} p */
function pathCard(p) {
  const approvers = h("p", "muted", p.approvers.length > 0 ? ["Approvers: ", said(p.approvers.join(", "))] : "Nobody may approve");
  return h("article", "card path",
    h("div", "title", h("h2", "", `${p.rank}. `, exact(p.agent)), p.open ? badge("open", "bad") : badge("guarded", "good"),
      h("span", "muted", history(p))),
    chain([
      { label: "Controller", body: said(p.controller) },
      { label: "Enters through", body: exact(p.entry) },
      { label: "In the way", tone: p.open ? "bad" : "good", body: [h("p", "", guards.get(p.guard) ?? p.guard), approvers] },
      { label: "Reaches", body: [h("p", "", exact(p.tool), " ", badge(p.effect)),
        h("ul", "plain muted", p.targets.map((t) => h("li", "", exact(t))))] },
    ]),
    p.fix && h("details", "", h("summary", "", "How to close it"), h("p", "", said(p.fix.advice)),
      p.fix.setting && [h("p", "", "Add this to the configuration. If that has agents already, put the entry first among them."),
        h("pre", "", `agents:\n  - ${p.fix.setting}`)],
      p.fix.backtest && h("p", "muted",
        `Of the agent's ${count(p.fix.backtest.calls, "recent call")}, this would have held or denied ${p.fix.backtest.stricter} more.`)));
}

/** @param {MappedAgent} a */
function agentRow(a) {
  const entries = a.entries.map((e) =>
    h("li", "", exact(e.tool), " from ", said(e.controller), " ", e.trusted && badge("trusted", "good"), e.private && badge("private")));
  const tools = a.tools.map((t) => h("li", "", exact(t.name), " ", badge(t.effect),
    h("span", "muted", ` ${count(t.calls, "call")}, ${t.held} held, ${t.denied} denied`)));
  return [[exact(a.name), " ", badge(a.profile)], h("ul", "plain", entries), h("ul", "plain", tools), said(a.approvers.join(", "))];
}

/** @param {Visit} visit */
export async function threatMap(visit) {
  const [agent, since] = [visit.query.get("agent"), visit.query.get("since")];
  /** @type {ThreatMap} */
  const { agents, paths, omitted } = await get("threat-map", { agent, since });
  return h("div", "",
    heading("Threat map", "The ways by which content that others control can reach a sensitive tool, the most urgent first."),
    filterForm(visit, [...typed("Agent"), { name: "since", label: "Recorded in the last", options: spans }]),
    paths.length > 0 ? h("div", "stack",
      paths.map(pathCard)) : empty("No agent has both read untrusted content and called a sensitive tool."),
    omitted > 0 && h("p", "muted", `${count(omitted, "less urgent path")} left out. Filter by agent to see more.`),
    agents.length > 0 && [h("h2", "", "Agents"),
      table([["Agent", "20%"], ["Reads", "28%", true], ["Calls"], ["Approvers", "16%", true]], agents.map(agentRow))]);
}
