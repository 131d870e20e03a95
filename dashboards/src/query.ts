// The query model. It mirrors Query in internal/plugin/query.go.
import type { DataQuery, DataSourceJsonData } from '@grafana/schema';

export const filters = ['agent', 'session', 'user', 'type', 'verdict', 'rule', 'severity', 'target', 'origin', 'digest'] as const;
export type Filter = (typeof filters)[number];

export interface Query extends DataQuery, Partial<Record<Filter, string>> {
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
  counted?: boolean;
}

const listed = filters.filter((name) => name !== 'verdict');
const held = listed.filter((name) => name !== 'type');
const current = ['agent', 'session', 'target'] as const;

export const series: Kind = { value: 'series', label: 'Time series', description: 'Counts over time', filters, counted: true };

export const kinds: Kind[] = [
  series,
  { value: 'counts', label: 'Counts', description: 'Totals, for tables, variables and alert rules', filters, counted: true },
  { value: 'events', label: 'Events', description: 'Stored records as a table', filters: listed },
  { value: 'logs', label: 'Logs', description: 'Stored records as log lines', filters: listed },
  { value: 'findings', label: 'Findings', description: 'What the rules noticed', filters: listed },
  { value: 'annotations', label: 'Annotations', description: 'Findings as marks on a graph', filters: listed },
  { value: 'holds', label: 'Held calls', description: 'Calls that waited for a person', filters: held },
  { value: 'incidents', label: 'Incidents', description: 'Those that are open now', filters: current },
  { value: 'revocations', label: 'Revocations', description: 'Those in force now', filters: current },
  { value: 'paths', label: 'Threat paths', description: 'The threat map as a table', filters: ['agent'] },
  { value: 'graph', label: 'Threat graph', description: 'The threat map as a node graph', filters: ['agent'] },
  { value: 'status', label: 'Pipeline status', description: 'Lag and backlog now', filters: [] },
];

const recordFields = ['agent', 'session', 'user', 'type', 'tool', 'effect', 'target', 'origin', 'controller', 'verdict', 'mode', 'asked_by', 'outcome'];

/** What a count can be split by. */
export function fieldsOf(of: string | undefined): string[] {
  return of === 'findings' ? ['rule', 'severity', ...recordFields] : recordFields;
}

/** Changes a query's kind, and drops what the editor would no longer show, so that no hidden filter stays in force. */
export function asKind(query: Query, kind: Kind): Query {
  const next: Query = { ...query, queryType: kind.value };
  for (const name of filters) {
    if (!kind.filters.includes(name)) {
      delete next[name];
    }
  }
  if (!kind.counted) {
    delete next.of;
    delete next.by;
  }
  return next;
}
