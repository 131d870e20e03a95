// Makes a scene of a dashboard's JSON, as Grafana does.
import type * as data from '@grafana/data';
import * as scenes from '@grafana/scenes';
import type { Dashboard, Panel, VariableModel } from '@grafana/schema';

function variable(model: VariableModel): scenes.SceneVariable {
  const { name, label, description, includeAll, allValue, regex, refresh, sort, datasource } = model;
  const common = { name, label, description, value: model.current?.value ?? '', text: model.current?.text ?? '' };
  const query = model.query as string;
  switch (model.type) {
    case 'datasource':
      return new scenes.DataSourceVariable({ ...common, pluginId: query });
    case 'query':
      return new scenes.QueryVariable({ ...common, query, datasource, includeAll, allValue, regex, refresh, sort, defaultToAll: includeAll });
    case 'custom':
      return new scenes.CustomVariable({ ...common, query });
    case 'textbox':
      return new scenes.TextBoxVariable({ name, label, description, value: query });
  }
  throw new Error(`no variable of the type ${model.type}`);
}

function gridItem({ id, type, title, description, options, fieldConfig, datasource, targets, gridPos }: Panel): scenes.SceneGridItem {
  return new scenes.SceneGridItem({
    ...{ x: gridPos?.x, y: gridPos?.y, width: gridPos?.w, height: gridPos?.h },
    body: new scenes.VizPanel({
      ...{ key: `panel-${id}`, pluginId: type, title, description, options: options ?? {} },
      fieldConfig: (fieldConfig ?? { defaults: {}, overrides: [] }) as data.FieldConfigSource,
      $data: new scenes.SceneQueryRunner({ datasource, queries: targets as scenes.SceneDataQuery[] }),
    }),
  });
}

export function sceneOf(board: Dashboard): scenes.EmbeddedScene {
  return new scenes.EmbeddedScene({
    $timeRange: new scenes.SceneTimeRange(board.time),
    $variables: new scenes.SceneVariableSet({ variables: board.templating?.list?.map(variable) ?? [] }),
    controls: [new scenes.VariableValueSelectors({}), new scenes.SceneControlsSpacer(), new scenes.SceneTimePicker({})],
    body: new scenes.SceneGridLayout({ children: (board.panels as Panel[]).map(gridItem) }),
  });
}
