// What a Grafana server's page gives to plugins and scenes. Queries go to the test, which passes them on.
import * as data from '@grafana/data';
import * as runtime from '@grafana/runtime';
import { sceneGraph, type SceneObject } from '@grafana/scenes';
import type { DataSourceRef } from '@grafana/schema';
import * as ui from '@grafana/ui';
import React from 'react';
import { from, map, startWith } from 'rxjs';

import { panels } from './panels';

const pluginID = 'whoasked-audit-datasource';
const settings = [
  { uid: 'whoasked', name: 'whoasked', type: pluginID, meta: { id: pluginID }, jsonData: {} },
  { uid: 'prometheus', name: 'Prometheus', type: 'prometheus', meta: { id: 'prometheus' }, jsonData: {} },
] as data.DataSourceInstanceSettings[];

/** Loads the built module.js as the AMD module that it is. */
async function loadPlugin(): Promise<data.DataSourcePlugin<data.DataSourceApi>> {
  const shared: Record<string, unknown> = { react: React, '@grafana/data': data, '@grafana/runtime': runtime, '@grafana/ui': ui };
  return new Promise((resolve) => {
    const define = (names: string[], factory: (...provided: unknown[]) => { plugin: never }) => resolve(factory(...names.map((name) => shared[name])).plugin);
    Object.assign(window, { define });
    document.head.append(Object.assign(document.createElement('script'), { src: 'plugin/module.js' }));
  });
}

function replace(text = '', variables?: data.ScopedVars, format?: string): string {
  const scene = (variables?.__sceneObject?.value as object | undefined)?.valueOf() as SceneObject | undefined;
  return scene ? sceneGraph.interpolate(scene, text, variables, format) : text;
}

async function post({ url, data: body }: runtime.BackendSrvRequest): Promise<{ status: number; data: unknown }> {
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(body) });
  return { status: response.status, data: await response.json() };
}

export async function startServices(): Promise<void> {
  const { DataSourceClass } = await loadPlugin();
  const sources = settings.map((one) => (one.type === pluginID ? new DataSourceClass(one) : new runtime.DataSourceWithBackend(one)));
  const indexOf = (ref: DataSourceRef, variables?: data.ScopedVars) => settings.findIndex(({ uid }) => uid === replace(ref.uid, variables));

  runtime.setAppEvents(new data.EventBusSrv());
  runtime.setTemplateSrv({ replace } as runtime.TemplateSrv);
  runtime.setBackendSrv({ fetch: (request: runtime.BackendSrvRequest) => from(post(request)) } as runtime.BackendSrv);
  runtime.setDataSourceSrv({
    get: (ref: DataSourceRef, variables?: data.ScopedVars) => Promise.resolve(sources[indexOf(ref, variables)]),
    getInstanceSettings: (ref: DataSourceRef, variables?: data.ScopedVars) => settings[indexOf(ref, variables)],
    getList: (filters?: runtime.GetDataSourceListFilters) => settings.filter(({ type }) => type === filters?.pluginId),
  } as runtime.DataSourceSrv);
  runtime.setPluginImportUtils({ getPanelPluginFromCache: (id) => panels[id], importPanelPlugin: (id) => Promise.reject(new Error(`no panel ${id}`)) });
  runtime.setRunRequest((source, request) => {
    const loading: data.PanelData = { state: data.LoadingState.Loading, series: [], timeRange: request.range, request };
    return from(source.query(request)).pipe(
      map((response) => ({ ...loading, state: response.state ?? data.LoadingState.Done, series: response.data.map((frame) => data.toDataFrame(frame)), errors: response.errors })),
      startWith(loading),
    );
  });
}
