import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { describedStack, dockerOn } from '../../support/described-stack.ts';
import { scratchProject } from '../../support/scratch-project.ts';

const describeWith = (catalog: string) =>
  describedStack(scratchProject({ 'ldk.yaml': `catalogs:\n  x: ${catalog}\n` }).root, dockerOn());

test.each([
  '{ type: iceberg }',
  '{ type: tpch }',
  '{ properties: { connector.name: memory }, writable: true }',
  '{ properties: { connector.name: tpcds } }',
])('%s needs no login', async (catalog) => {
  const { stack, files } = await describeWith(catalog);
  expect(stack.login).toBeUndefined();
  expect(Object.entries(files).join()).not.toMatch(/https|authenticat/);
});

test.each([
  '{ type: mysql, host: db.example.com, user: me }',
  '{ properties: { connector.name: acme }, writable: true }',
  '{ type: iceberg, properties: { fs.native-s3.enabled: true } }',
])('%s needs a login, and Docker publishes only HTTPS', async (catalog) => {
  const { stack, files } = await describeWith(catalog);
  expect(parse(files['docker-compose.yml']).services.coordinator.ports).toEqual(['127.0.0.1:18080:8443']);
  for (const role of ['coordinator', 'worker'])
    expect(files[`${role}/etc/config.properties`]).toContain('allow-insecure-over-http=false');
  expect(Object.values(files).join()).not.toContain(stack.login.password);
});
