import { type DataSourceInstanceSettings, DataSourceVariableSupport, type ScopedVars } from '@grafana/data';
import { DataSourceWithBackend, getTemplateSrv } from '@grafana/runtime';

import { filters, type Options, type Query } from './query';

/** Variables use the ordinary query editor, and take their values from the first column of text. */
class Variables extends DataSourceVariableSupport<DataSource, Query, Options> {
  getDefaultQuery(): Partial<Query> {
    return { queryType: 'counts', by: ['agent'], limit: 1000, allTime: true };
  }
}

export class DataSource extends DataSourceWithBackend<Query, Options> {
  constructor(settings: DataSourceInstanceSettings<Options>) {
    super(settings);
    this.variables = new Variables();
    this.annotations = { getDefaultQuery: () => ({ queryType: 'annotations', severity: 'high' }) };
  }

  getDefaultQuery(): Partial<Query> {
    return { queryType: 'series', type: 'action', by: ['fate'] };
  }

  applyTemplateVariables(query: Query, scopedVars: ScopedVars): Query {
    const filled = { ...query };
    for (const name of filters) {
      if (query[name]) {
        filled[name] = getTemplateSrv().replace(query[name], scopedVars, 'raw');
      }
    }
    return filled;
  }
}
