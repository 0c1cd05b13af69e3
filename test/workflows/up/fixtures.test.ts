import { expect, test } from 'vitest';
import { loadConfig } from '../../../src/project/config/config.ts';
import { loadSettings } from '../../../src/project/settings/settings.ts';
import { readFixtures } from '../../../src/workflows/up/fixtures.ts';
import { folderWith, refusal } from '../../project/folder.ts';

test('a fixture for a catalog that ldk does not host is refused with no cluster', async () => {
  const root = folderWith({
    'ldk.yaml': 'catalogs:\n  tpch: { type: tpch }\n',
    'fixtures/shop/sales/orders.sql': 'SELECT 1 AS id',
    'fixtures/tpch/tiny/orders.sql': 'SELECT 1 AS id',
  });
  const request = {
    config: await loadConfig(root),
    settings: await loadSettings(root),
    signal: new AbortController().signal,
  };
  expect(await refusal(() => readFixtures(request, undefined))).toMatch(
    /^fixtures\/tpch\/tiny\/orders.sql tpch is not one of ldk's local catalogs/,
  );
});
