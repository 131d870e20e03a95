// Writes the front end into a folder: node build.mjs FOLDER
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { argv } from 'node:process';

import { build } from 'esbuild';

const folder = argv[2] ?? '../dist/whoasked-audit-datasource';
// Grafana provides these, and loads plugins as AMD modules, which esbuild cannot write by itself.
const shared = ['react', '@grafana/data', '@grafana/runtime', '@grafana/ui'];
const names = JSON.stringify(shared);

await build({
  entryPoints: ['src/module.ts'],
  outfile: join(folder, 'module.js'),
  bundle: true,
  format: 'cjs',
  target: 'es2022',
  external: shared,
  banner: { js: `define(${names}, function (...provided) {\nconst module = { exports: {} }, require = (name) => provided[${names}.indexOf(name)];` },
  footer: { js: 'return module.exports;\n});' },
});
await cp('src/plugin.json', join(folder, 'plugin.json'));
await cp('src/README.md', join(folder, 'README.md'));
await cp('src/img', join(folder, 'img'), { recursive: true });
await cp('../LICENSE', join(folder, 'LICENSE'));
