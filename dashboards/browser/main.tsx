// Draws the dashboard that the address /d/UID names.
import { LoadingState, rangeUtil, ThemeContext } from '@grafana/data';
import { config, locationService, LocationServiceProvider } from '@grafana/runtime';
import { sceneGraph, UrlSyncContextProvider, VizPanel } from '@grafana/scenes';
import type { Dashboard } from '@grafana/schema';
import { GlobalStyles, PortalContainer } from '@grafana/ui';
import React from 'react';
import { createRoot } from 'react-dom/client';
import { BrowserRouter } from 'react-router-dom';

import { sceneOf } from './scene';
import { startServices } from './services';

await startServices();
await Promise.all([400, 500].map((weight) => document.fonts.load(`${weight} 14px Inter`)));
const board = (await (await fetch(`json/${location.pathname.replace('/d/', '')}.json`)).json()) as Dashboard;
const scene = sceneOf(board);
const range = sceneGraph.getTimeRange(scene);

/** Tells the test what each panel has, once all have it for the chosen range. */
function results(): { title: string; errors: string[] }[] | null {
  const all = sceneGraph.findDescendents(scene, VizPanel).map((panel) => ({ title: panel.state.title, data: panel.state.$data?.state.data }));
  const done = all.every(({ data }) => data?.state !== LoadingState.Loading && data?.timeRange.raw.from === range.state.from);
  return done ? all.map(({ title, data }) => ({ title, errors: data?.errors?.map(({ message }) => message ?? '') ?? [] })) : null;
}

const chooseRange = (from: string, to: string) => range.onTimeRangeChange(rangeUtil.convertRawToRange({ from, to }));
Object.assign(window, { results, chooseRange });

createRoot(document.getElementById('root')!).render(
  <ThemeContext.Provider value={config.theme2}>
    <GlobalStyles />
    <LocationServiceProvider service={locationService}>
      <BrowserRouter>
        <main style={{ padding: 16, display: 'flex', flexDirection: 'column', minHeight: '100vh', overflowX: 'clip' }}>
          <h3>{board.title}</h3>
          <UrlSyncContextProvider scene={scene}>
            <scene.Component model={scene} />
          </UrlSyncContextProvider>
        </main>
      </BrowserRouter>
    </LocationServiceProvider>
    <PortalContainer />
  </ThemeContext.Provider>,
);
