// Grafana's panel plugins are in none of its libraries, but the components that they draw with are. These join the two.
import * as data from '@grafana/data';
import type { Options as StatOptions } from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import type { Options as TableOptions } from '@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen';
import type { Options as SeriesOptions } from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';
import { BigValue, BigValueTextMode, TimeSeries, useTheme2, VizRepeater } from '@grafana/ui';
import { TableNG } from '@grafana/ui/unstable';
import React from 'react';

/** An option of a field, without its editor. Grafana drops the options that a panel does not list. */
function option(path: string): data.FieldConfigPropertyItem {
  return { id: path, path, name: path, editor: () => null, override: () => null, process: (value: unknown) => value, shouldApply: () => true };
}

const ofValues = (path: string): data.FieldConfigPropertyItem => ({ ...option(path), shouldApply: (field) => field.type !== data.FieldType.time });
data.standardFieldConfigEditorRegistry.setInit(() => [...['unit', 'min', 'decimals'].map(ofValues), ...['displayName', 'noValue', 'color', 'mappings', 'thresholds', 'links'].map(option)]);

function Stat({ data: { series }, options, fieldConfig, replaceVariables, width, height }: data.PanelProps<StatOptions>) {
  const theme = useTheme2();
  const values = data.getFieldDisplayValues({ data: series, reduceOptions: options.reduceOptions, fieldConfig, replaceVariables, theme });
  return (
    <VizRepeater
      {...{ width, height }}
      source={series}
      renderCounter={0}
      orientation={options.orientation}
      autoGrid
      itemSpacing={3}
      getValues={() => values}
      getAlignmentFactors={data.getDisplayValueAlignmentFactors}
      renderValue={({ value, ...box }) => (
        <BigValue {...options} {...box} theme={theme} value={value.display} textMode={options.textMode ?? BigValueTextMode.Auto} disableWideLayout={!options.wideLayout} />
      )}
    />
  );
}

function Table({ data: { series, structureRev }, options, width, height }: data.PanelProps<TableOptions>) {
  data.cacheFieldDisplayNames(series);
  return series[0] && <TableNG {...{ width, height, structureRev }} data={series[0]} cellHeight={options.cellHeight} noHeader={!options.showHeader} />;
}

function Series({ data: { series, structureRev }, options, fieldConfig, timeRange, timeZone, width, height }: data.PanelProps<SeriesOptions>) {
  const frames = series.filter((frame) => frame.length > 0);
  return frames.length === 0 ? fieldConfig.defaults.noValue : <TimeSeries {...{ frames, structureRev, timeRange, timeZone, width, height }} legend={options.legend} />;
}

function NodeGraph({ data: { series } }: data.PanelProps) {
  return `The libraries have no node graph. It would get ${series.map((frame) => `${frame.length} ${frame.name}`).join(' and ')}.`;
}

function panel<Options>(id: string, component: React.ComponentType<data.PanelProps<Options>>, colour: data.FieldColorModeId, custom: string[] = []) {
  const plugin = new data.PanelPlugin(component).useFieldConfig({
    standardOptions: { color: { defaultValue: { mode: colour } } },
    useCustomConfig: (builder) => custom.forEach((path) => builder.addCustomEditor(option(path))),
  });
  plugin.meta = { id, name: id, type: data.PluginType.panel, info: {} } as data.PanelPluginMeta;
  return plugin as data.PanelPlugin;
}

const { Thresholds, PaletteClassic } = data.FieldColorModeId;

export const panels: Record<string, data.PanelPlugin> = {
  stat: panel('stat', Stat, Thresholds),
  table: panel('table', Table, Thresholds, ['width', 'align', 'wrapText', 'inspect', 'cellOptions', 'hideFrom.viz']),
  timeseries: panel('timeseries', Series, PaletteClassic, ['drawStyle', 'barAlignment', 'fillOpacity', 'lineWidth', 'showPoints', 'stacking']),
  nodeGraph: panel('nodeGraph', NodeGraph, Thresholds),
};
