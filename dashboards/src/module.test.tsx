import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runInThisContext } from 'node:vm';

import type { DataSourceInstanceSettings, DataSourceSettings } from '@grafana/data';
import type { TemplateSrv } from '@grafana/runtime';
import { fireEvent, render, screen } from '@testing-library/react';
import React from 'react';
import { expect, test, vi } from 'vitest';

import { fieldsOf, filters, kinds, type Options, type Query, type SecureOptions, switches } from './query';

/** Builds module.js and loads it as Grafana does, so that the tests see what is shipped. */
function load() {
  const folder = mkdtempSync(join(tmpdir(), 'plugin-'));
  execFileSync('node', ['build.mjs', folder]);
  const code = readFileSync(join(folder, 'module.js'), 'utf8');
  rmSync(folder, { recursive: true });
  const define = (names: string[], factory: (...provided: unknown[]) => unknown) => factory(...names.map(provided));
  return (runInThisContext(`(define) => ${code}`) as (d: typeof define) => typeof import('./module'))(define).plugin;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports -- the CommonJS builds are the ones that run in Node
const provided = (name: string): unknown => require(name);
const plugin = load();
const datasource = new plugin.DataSourceClass({ uid: 'u', jsonData: {}, meta: {} } as DataSourceInstanceSettings<Options>);

function editQuery(query: Omit<Query, 'refId'>) {
  const Editor = plugin.components.QueryEditor!;
  const props = { onChange: vi.fn<(query: Query) => void>(), onRunQuery: vi.fn() };
  render(<Editor query={{ refId: 'A', ...query }} datasource={datasource} {...props} />);
  return props;
}

function editSettings(settings: Partial<DataSourceSettings<Options, SecureOptions>>) {
  const Editor = plugin.components.ConfigEditor!;
  const changed = vi.fn<(options: unknown) => void>();
  const options = { url: '', jsonData: {}, secureJsonFields: {}, ...settings } as DataSourceSettings<Options, SecureOptions>;
  render(<Editor options={options} onOptionsChange={changed} />);
  return () => changed.mock.lastCall?.[0];
}

const type = (label: RegExp | string, value: string) => fireEvent.change(screen.getByLabelText(label), { target: { value } });

test('the token goes to the encrypted settings only', () => {
  const saved = editSettings({});
  type(/^Token/, 'typed');
  expect(saved()).toEqual({ url: '', jsonData: {}, secureJsonData: { token: 'typed' }, secureJsonFields: { token: false } });
  type(/^URL/, 'http://whoasked:7480');
  expect(saved()).toMatchObject({ url: 'http://whoasked:7480' });
  type(/^Public address/, 'https://audit.example.com');
  expect(saved()).toMatchObject({ jsonData: { publicUrl: 'https://audit.example.com' } });
});

test('a saved token can be reset', () => {
  const saved = editSettings({ secureJsonFields: { token: true } });
  fireEvent.click(screen.getByRole('button', { name: 'Reset' }));
  expect(saved()).toMatchObject({ secureJsonData: { token: '' }, secureJsonFields: { token: false } });
});

test('a filter changes the query as it is typed, and runs it when left', () => {
  const { onChange, onRunQuery } = editQuery({ queryType: 'findings' });
  type('Agent', '$agent');
  expect(onChange).toHaveBeenLastCalledWith({ refId: 'A', queryType: 'findings', agent: '$agent' });
  expect(onRunQuery).not.toHaveBeenCalled();
  fireEvent.blur(screen.getByLabelText('Agent'));
  expect(onRunQuery).toHaveBeenCalledOnce();
  expect(screen.queryByText('Split by')).toBeNull();
});

test('counting records drops the fields that only findings have', () => {
  const { onChange } = editQuery({ queryType: 'counts', of: 'findings', by: ['rule', 'agent'] });
  fireEvent.click(screen.getByRole('radio', { name: 'records' }));
  expect(onChange).toHaveBeenLastCalledWith({ refId: 'A', queryType: 'counts', of: 'records', by: ['agent'] });
});

test('counting incidents drops the filters that they do not have', () => {
  const { onChange } = editQuery({ queryType: 'counts', by: ['agent'], fate: 'stopped', severity: 'high' });
  fireEvent.click(screen.getByRole('radio', { name: 'incidents' }));
  expect(onChange).toHaveBeenLastCalledWith({ refId: 'A', queryType: 'counts', of: 'incidents', by: ['agent'], severity: 'high' });
  fireEvent.click(screen.getByLabelText('All time'));
  expect(onChange.mock.lastCall?.[0].allTime).toBe(true);
});

test('another kind keeps no filter that it does not show', () => {
  const { onChange } = editQuery({ queryType: 'series', by: ['verdict'], agent: 'mail-bot', verdict: 'deny' });
  const show = screen.getByLabelText('Show');
  fireEvent.click(show);
  fireEvent.change(show, { target: { value: 'Threat graph' } });
  fireEvent.keyDown(show, { key: 'Enter' });
  expect(onChange).toHaveBeenLastCalledWith({ refId: 'A', queryType: 'graph', agent: 'mail-bot' });
});

test('variables are filled into filters', () => {
  const { setTemplateSrv } = provided('@grafana/runtime') as typeof import('@grafana/runtime');
  setTemplateSrv({ replace: (text = '') => text.replace('$agent', 'mail-bot') } as TemplateSrv);
  expect(datasource.applyTemplateVariables({ refId: 'A', agent: '$agent', limit: 5 }, {})).toEqual({ refId: 'A', agent: 'mail-bot', limit: 5 });
  expect(datasource.variables?.getType()).toBe('datasource');
});

test('the editor offers what the back end knows', () => {
  const names = (file: string, pattern: RegExp) => [...readFileSync(file, 'utf8').matchAll(pattern)].map((match) => match[1]).sort();
  expect(kinds.map(({ value }) => value).sort()).toEqual(names('internal/plugin/query.go', /"(\w+)": +\(\*source\)/g));
  expect([...filters, ...Object.keys(switches), 'queryType', 'of', 'by', 'limit'].sort()).toEqual(names('internal/plugin/query.go', /^\t\w.*json:"(\w+)/gm));
  expect(fieldsOf('findings').sort()).toEqual(names('../internal/store/counts.go', /"(\w+)": +"/g));
});
