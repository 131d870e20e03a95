// The query model. It mirrors Query in internal/plugin/query.go.
import type { DataQuery, DataSourceJsonData } from '@grafana/schema';

export const filters = ['agent', 'session', 'user', 'type', 'tool', 'fate', 'verdict', 'mode', 'rule', 'severity', 'target', 'origin', 'digest', 'text'] as const;
export type Filter = (typeof filters)[number];

export const switches = { allTime: 'All time', oldestFirst: 'Oldest first' } as const;
export type Switch = keyof typeof switches;

export interface Query extends DataQuery, Partial<Record<Filter, string>>, Partial<Record<Switch, boolean>> {
  of?: string;
  by?: string[];
  limit?: number;
}

export interface Options extends DataSourceJsonData {
  publicUrl?: string;
}

export interface SecureOptions {
  token?: string;
}

export interface Kind {
  value: string;
  label: string;
  description: string;
  /** The filters that have an effect on this kind. */
  filters: readonly Filter[];
  switches?: Switch[];
  counted?: boolean;
}

const except = (...names: Filter[]) => filters.filter((name) => !names.includes(name));
const current = ['agent', 'session', 'target'] as const;
const incidentFilters = [...current, 'tool', 'rule', 'severity'] as const;

export const series: Kind = { value: 'series', label: 'Time series', description: 'Counts over time', filters, counted: true };

export const kinds: Kind[] = [
  series,
  { value: 'counts', label: 'Counts', description: 'Totals, for tables, variables and alert rules', filters, switches: ['allTime'], counted: true },
  { value: 'fates', label: 'Fates', description: 'What became of the calls, as six numbers', filters: except('type', 'fate'), switches: ['allTime'] },
  { value: 'events', label: 'Events', description: 'Stored records as a table', filters, switches: ['allTime', 'oldestFirst'] },
  { value: 'logs', label: 'Logs', description: 'Stored records as log lines', filters },
  { value: 'findings', label: 'Findings', description: 'What the rules noticed', filters, switches: ['allTime'] },
  { value: 'annotations', label: 'Annotations', description: 'Findings as marks on a graph', filters },
  { value: 'holds', label: 'Held calls', description: 'Calls that waited for a person', filters: except('type', 'verdict', 'mode'), switches: ['allTime'] },
  { value: 'incidents', label: 'Incidents', description: 'Those that are open now, gravest first', filters: incidentFilters },
  { value: 'revocations', label: 'Revocations', description: 'Those in force now', filters: current },
  { value: 'paths', label: 'Threat paths', description: 'The threat map as a table', filters: ['agent'] },
  { value: 'graph', label: 'Threat graph', description: 'The threat map as a node graph', filters: ['agent'] },
  { value: 'agents', label: 'Agents', description: 'Who is covered', filters: ['agent'] },
  { value: 'status', label: 'Pipeline status', description: 'Lag and backlog now', filters: [] },
];

const recordFields = ['agent', 'session', 'user', 'type', 'tool', 'effect', 'target', 'origin', 'controller', 'fate', 'verdict', 'mode', 'asked_by', 'outcome'];

/** What a count can be split by. */
export function fieldsOf(of: string | undefined): string[] {
  if (of === 'incidents') {
    return ['agent', 'rule', 'severity'];
  }
  return of === 'findings' ? ['rule', 'severity', ...recordFields] : recordFields;
}

/** The filters that have an effect on a query. */
export function filtersOf(query: Query, kind: Kind): readonly Filter[] {
  return kind.counted && query.of === 'incidents' ? incidentFilters : kind.filters;
}

/** Changes a query's kind, and drops what the editor would no longer show, so that no hidden filter stays in force. */
export function asKind(query: Query, kind: Kind): Query {
  const next: Query = { ...query, queryType: kind.value };
  for (const name of filters) {
    if (!filtersOf(query, kind).includes(name)) {
      delete next[name];
    }
  }
  for (const name of Object.keys(switches) as Switch[]) {
    if (!kind.switches?.includes(name)) {
      delete next[name];
    }
  }
  if (!kind.counted) {
    delete next.of;
    delete next.by;
  }
  return next;
}
