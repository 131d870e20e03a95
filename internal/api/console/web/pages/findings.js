import { catchUp, get, withQuery } from "../api.js";
import { choice, exact, field, form, h, said } from "../dom.js";
import { asker, badge, empty, heading, paged, ruling, sessionLink, table, when } from "../parts.js";

const severities = [["", "any"], ["low", "low and up"], ["medium", "medium and up"], ["high", "high and up"], ["critical", "critical"]];

/** @param {Incident[]} incidents */
function incidentTable(incidents) {
  return table(["Severity", "Session", "Rule", "Call", "Opened"], incidents.map((i) => [
    badge(i.severity), sessionLink(i), h("code", "", i.rule), [exact(i.tool), i.target && [" → ", exact(i.target)]], when(i.opened),
  ]));
}

/** @param {StoredFinding[]} list */
function findingTable(list) {
  return table(["Severity", "Session", "Finding", "Call", "Asked by", "Time"], list.map((f) => [
    badge(f.severity), sessionLink(f), [h("code", "", f.rule), h("p", "muted", said(f.summary))],
    [exact(f.tool), " ", ruling(f.verdict, f.mode)], asker(f.asked_by), when(f.received),
  ]));
}

/** @param {Visit} visit */
export async function findings({ query }) {
  const filter = Object.fromEntries(["agent", "session", "rule", "severity"].map((key) => [key, query.get(key) ?? ""]));
  const [incidents, found] = await Promise.all([
    paged((cursor) => get("incidents", { agent: filter.agent, session: filter.session, order: "newest", limit: 10, cursor }),
      (list) => list.length > 0 && [h("h2", "", "Open incidents"), incidentTable(list), h("h2", "", "All findings")]),
    // Incidents need no ClickHouse, so they show even while it is down.
    catchUp()
      .then(() => paged((cursor) => get("findings", { ...filter, order: "newest", limit: 50, cursor }),
        (list) => (list.length > 0 ? findingTable(list) : empty("No finding matches."))))
      .catch((error) => empty(error.message)),
  ]);
  return h("div", "", heading("Findings", "What the rules noticed, newest first."), incidents,
    form("fields", (values) => (location.hash = withQuery("#/findings", values)),
      choice("Severity", "severity", severities, filter.severity),
      field("Agent", { name: "agent", value: filter.agent }),
      field("Session", { name: "session", value: filter.session }),
      field("Rule", { name: "rule", value: filter.rule }),
      h("button", "", "Filter")),
    found);
}
