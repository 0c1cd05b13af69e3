import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from './project-folder.ts';

export const OPENAPI = parse(readFileSync(join(PACKAGE_ROOT, 'docs/openapi.yaml'), 'utf8'));

const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(OPENAPI, 'api');

/** Each as `GET /path/{id}`. */
export const OPERATIONS = Object.entries(OPENAPI.paths).flatMap(([path, item]) =>
  Object.keys(item)
    .filter((key) => key !== 'parameters')
    .map((method) => `${method.toUpperCase()} ${path}`),
);

/** Fails unless the OpenAPI file describes this response. */
export function expectDocumented(method: string, path: string, response: Response, text: string) {
  const operation = OPERATIONS.find((each) =>
    new RegExp(`^${each.replace(/\{\w+\}/, '[^/]+')}$`).test(`${method} ${path}`),
  );
  if (!operation) return;
  const template = operation.split(' ')[1];
  const { responses } = OPENAPI.paths[template][method.toLowerCase()];
  const status = response.status < 400 ? String(response.status) : 'default';
  expect(responses, `${operation} gave ${response.status}`).toHaveProperty([status]);
  const reference = responses[status].$ref;
  const { content } = reference
    ? OPENAPI.components.responses[reference.split('/').at(-1)]
    : responses[status];
  if (!content) return;
  const type = response.headers.get('content-type').split(';')[0];
  expect(Object.keys(content), operation).toContain(type);
  if (!content[type].schema) return;
  const at = reference ?? `#${pointer('paths', template, method.toLowerCase(), 'responses', status)}`;
  expectValid(
    at + pointer('content', type, 'schema'),
    type.endsWith('yaml') ? parse(text) : JSON.parse(text),
  );
}

function expectValid(reference: string, value: unknown) {
  const validate = ajv.getSchema(`api${reference}`);
  expect(validate(value), `${ajv.errorsText(validate.errors)} in ${JSON.stringify(value)}`).toBe(true);
}

function pointer(...keys: string[]) {
  return keys.map((key) => `/${encodeURIComponent(key.replaceAll('/', '~1'))}`).join('');
}
