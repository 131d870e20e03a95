import { DataSourcePlugin } from '@grafana/data';

import { ConfigEditor } from './ConfigEditor';
import { DataSource } from './datasource';
import type { Options, Query, SecureOptions } from './query';
import { QueryEditor } from './QueryEditor';

export const plugin = new DataSourcePlugin<DataSource, Query, Options, SecureOptions>(DataSource).setConfigEditor(ConfigEditor).setQueryEditor(QueryEditor);
