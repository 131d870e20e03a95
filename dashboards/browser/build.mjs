// Writes a page that draws a dashboard, and the plugin's own front end, into a folder: node build.mjs FOLDER
import { execFileSync } from 'node:child_process';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { argv } from 'node:process';

import { build } from 'esbuild';

const folder = argv[2];
execFileSync('node', ['build.mjs', join(folder, 'plugin')], { cwd: '..' });
await build({
  entryPoints: ['main.tsx'],
  outdir: folder,
  bundle: true,
  format: 'esm',
  logLevel: 'error',
  loader: { '.ttf': 'empty' },
  define: { 'process.env.NODE_ENV': '"production"', global: 'window' },
  alias: {
    // Scenes names an entry file that it does not have, and imports a name that the table's schema has lost, which only CommonJS allows.
    '@grafana/scenes': './node_modules/@grafana/scenes/dist/esm/packages/scenes/src/index.js',
    '@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen': '../node_modules/@grafana/schema/dist/cjs/raw/composable/table/panelcfg/x/types.gen.cjs',
  },
});
await cp('../node_modules/@grafana/ui/dist/public', join(folder, 'public/build'), { recursive: true });
// What fits in a column depends on Grafana's typeface.
for (const [name, weight] of Object.entries({ Regular: 400, Medium: 500 })) {
  await cp(`node_modules/@fontsource/inter/files/inter-latin-${weight}-normal.woff2`, join(folder, `public/fonts/inter/Inter-${name}.woff2`));
}
await cp('index.html', join(folder, 'index.html'));
