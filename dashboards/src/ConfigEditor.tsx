import type { DataSourcePluginOptionsEditorProps } from '@grafana/data';
import { Field, Input, SecretInput } from '@grafana/ui';
import React from 'react';

import type { Options, SecureOptions } from './query';

export function ConfigEditor({ options, onOptionsChange }: DataSourcePluginOptionsEditorProps<Options, SecureOptions>) {
  const change = (part: Partial<typeof options>) => onOptionsChange({ ...options, ...part });
  const setToken = (token: string) =>
    change({
      secureJsonData: { ...options.secureJsonData, token },
      secureJsonFields: { ...options.secureJsonFields, token: false },
    });
  return (
    <>
      <Field label="URL" description="Where the Grafana server reaches whoasked" required>
        <Input id="whoasked-url" width={50} placeholder="http://127.0.0.1:7480" value={options.url} onChange={(event) => change({ url: event.currentTarget.value })} />
      </Field>
      <Field label="Token" description="Printed by: whoasked token add grafana --role viewer" required>
        <SecretInput
          id="whoasked-token"
          width={50}
          isConfigured={Boolean(options.secureJsonFields.token)}
          value={options.secureJsonData?.token ?? ''}
          onChange={(event) => setToken(event.currentTarget.value)}
          onReset={() => setToken('')}
        />
      </Field>
      <Field label="Public address" description="Where a browser reaches whoasked, for links to the console, if that is another address">
        <Input
          id="whoasked-public-url"
          width={50}
          value={options.jsonData.publicUrl ?? ''}
          onChange={(event) => change({ jsonData: { ...options.jsonData, publicUrl: event.currentTarget.value } })}
        />
      </Field>
    </>
  );
}
