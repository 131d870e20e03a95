import type { QueryEditorProps } from '@grafana/data';
import { Combobox, InlineField, InlineFieldRow, InlineSwitch, Input, MultiCombobox, RadioButtonGroup } from '@grafana/ui';
import React, { useId } from 'react';

import type { DataSource } from './datasource';
import { asKind, fieldsOf, type Filter, filtersOf, kinds, type Options, type Query, series, switches } from './query';

const labelWidth = 11;
const choices = (values: string[]) => values.map((value) => ({ label: value, value }));
const hints: Partial<Record<Filter, string>> = {
  type: 'action, source, approval…',
  fate: 'stopped, ran anyway…',
  mode: 'gated, reported or observed',
  verdict: 'allow, hold or deny',
  severity: 'at least, such as high',
  target: 'address, host or path',
  text: 'words, in any case',
};

export function QueryEditor({ query, onChange, onRunQuery }: QueryEditorProps<DataSource, Query, Options>) {
  const id = useId();
  const kind = kinds.find(({ value }) => value === query.queryType) ?? series;
  const run = (next: Query) => {
    onChange(next);
    onRunQuery();
  };
  return (
    <>
      <InlineFieldRow>
        <InlineField label="Show" labelWidth={labelWidth}>
          <Combobox
            id={`${id}-kind`}
            width={26}
            options={kinds}
            value={kind.value}
            onChange={(chosen) => run(asKind(query, kinds.find(({ value }) => value === chosen.value) ?? series))}
          />
        </InlineField>
        <InlineField label="Limit" labelWidth={labelWidth} tooltip="The most rows or series, up to 1,000">
          <Input
            id={`${id}-limit`}
            type="number"
            min={1}
            max={1000}
            width={26}
            value={query.limit ?? ''}
            onChange={(event) => onChange({ ...query, limit: Number.parseInt(event.currentTarget.value, 10) || undefined })}
            onBlur={onRunQuery}
          />
        </InlineField>
        {kind.switches?.map((name) => (
          <InlineField key={name} label={switches[name]}>
            <InlineSwitch id={`${id}-${name}`} value={query[name] ?? false} onChange={(event) => run({ ...query, [name]: event.currentTarget.checked || undefined })} />
          </InlineField>
        ))}
      </InlineFieldRow>
      {kind.counted && (
        <InlineFieldRow>
          <InlineField label="Count" labelWidth={labelWidth}>
            <RadioButtonGroup
              options={choices(['records', 'findings', 'redactions', ...(kind === series ? [] : ['incidents'])])}
              value={query.of ?? 'records'}
              onChange={(of) => run(asKind({ ...query, of, by: query.by?.filter((field) => fieldsOf(of).includes(field)) }, kind))}
            />
          </InlineField>
          <InlineField label="Split by" labelWidth={labelWidth}>
            <MultiCombobox
              id={`${id}-by`}
              width={44}
              options={choices(fieldsOf(query.of))}
              value={query.by ?? []}
              onChange={(chosen) => run({ ...query, by: chosen.map(({ value }) => value) })}
            />
          </InlineField>
        </InlineFieldRow>
      )}
      <InlineFieldRow>
        {filtersOf(query, kind).map((name) => (
          <InlineField key={name} label={name.charAt(0).toUpperCase() + name.slice(1)} labelWidth={labelWidth}>
            <Input
              id={`${id}-${name}`}
              width={26}
              placeholder={hints[name] ?? 'any'}
              value={query[name] ?? ''}
              onChange={(event) => onChange({ ...query, [name]: event.currentTarget.value || undefined })}
              onBlur={onRunQuery}
            />
          </InlineField>
        ))}
      </InlineFieldRow>
    </>
  );
}
