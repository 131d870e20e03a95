// Writes the dashboards as TypeScript, so that tsc holds every option against Grafana's own schemas.
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';

const kinds = { stat: 'Stat', table: 'Table', timeseries: 'TimeSeries', nodeGraph: 'NodeGraph' };
const lines = [
  "import type * as schema from '@grafana/schema';",
  // JSON has the values of enums.
  'type Plain<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Plain<T[K]> } : T;',
  // An override sets one option, however deep.
  'type Some<T> = T extends object ? { [K in keyof T]?: Some<T[K]> } : T;',
  'type Custom = { table: Some<table.FieldConfig>; timeseries: timeseries.FieldConfig };',
  ...Object.entries(kinds).map(([id, name]) => `import type * as ${id} from '@grafana/schema/dist/esm/raw/composable/${id.toLowerCase()}/panelcfg/x/${name}PanelCfg_types.gen';`),
];
const check = (value, type) => value && lines.push(`(${JSON.stringify(value)}) satisfies Plain<${type}>;`);

for (const file of await readdir('../json')) {
  const board = JSON.parse(await readFile(`../json/${file}`, 'utf8'));
  check(board.links, 'schema.DashboardLink[]');
  for (const { type, options, fieldConfig } of board.panels) {
    check(options, `${type}.Options`);
    check(fieldConfig?.defaults, 'schema.FieldConfig');
    check(fieldConfig?.defaults.custom, `Custom['${type}']`);
    for (const { id, value } of fieldConfig?.overrides?.flatMap(({ properties }) => properties) ?? []) {
      const nested = id.split('.').reduceRight((inner, key) => ({ [key]: inner }), value);
      check(nested.custom ?? nested, nested.custom ? `Custom['${type}']` : 'schema.FieldConfig');
    }
  }
}
await mkdir('generated', { recursive: true });
await writeFile('generated/boards.ts', [...new Set(lines)].join('\n'));
