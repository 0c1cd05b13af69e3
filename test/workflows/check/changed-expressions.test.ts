import { expect, test } from 'vitest';
import { activateSqlmesh } from '../../support/sqlmesh.ts';
import { goodProject } from './good-project.ts';

/** Each expression, and the safe spelling that the warning gives. */
const CHANGED = [
  ["100 * DECIMAL '0.25'", "CAST('0.25' AS DECIMAL(2, 2))"],
  ['10 * mod(7, 4)', 'x * (mod(a, b))'],
  ["TIMESTAMP '2024-01-01 23:59:59.999999'", "CAST('2024-01-01 23:59:59.999999' AS TIMESTAMP(6))"],
  [
    "TIMESTAMP '2024-01-01 23:59:59.9999 UTC'",
    "CAST('2024-01-01 23:59:59.9999 UTC' AS TIMESTAMP(4) WITH TIME ZONE)",
  ],
  ["TIME '01:02:03+01:00'", "CAST('01:02:03+01:00' AS TIME(0) WITH TIME ZONE)"],
  ["listagg('a') WITHIN GROUP (ORDER BY 1)", "listagg(x, '')"],
  ['floor(log10(1000))', 'round(log(10, x), 12)'],
  ["CHAR 'abc'", "CAST('abc' AS CHAR(3))"],
  ['current_timestamp(6)', 'with_timezone(localtimestamp(6), current_timezone())'],
];

const UNCHANGED = `DECIMAL '3.0', mod(7, 4) * 10, 10 * (mod(7, 4)), TIMESTAMP '2024-01-01 00:00:00.123000', CHAR 'a',
  listagg('a', '') WITHIN GROUP (ORDER BY 1), round(log10(2), 12), current_timestamp(3), @execution_dt, 'log10(1)'`;

async function faultsOf(rule: string, files: Record<string, string>) {
  return (await goodProject(files).faults()).filter((fault) => fault.rule === rule);
}

test('each expression that SQLMesh changes is found at its line, with a safe spelling', async () => {
  const items = CHANGED.map(([written]) => written).join(',\n');
  const faults = await faultsOf('changed-expressions', {
    'models/extra.sql': `MODEL (name gold.extra);\nSELECT ${items},\n${UNCHANGED}`,
  });
  expect(faults.map(({ place, fix }) => [place.line, fix])).toEqual(
    CHANGED.map(([, safe], index) => [index + 2, `Write ${safe}, which means the same in both.`]),
  );
});

test('one in a Jinja macro is found there, once', async () => {
  const body = 'JINJA_QUERY_BEGIN; SELECT {{ rate() }} AS r; JINJA_END;';
  const faults = await faultsOf('changed-expressions', {
    'macros/rate.sql': "{% macro rate() %}\nDECIMAL '0.2'{% endmacro %}",
    'models/a.sql': `MODEL (name gold.a); ${body}`,
    'models/b.sql': `MODEL (name gold.b); ${body}`,
  });
  expect(faults.map(({ place }) => `${place.file}:${place.line}`)).toEqual(['macros/rate.sql:2']);
});

test('a Python model is warned of, and a module beside it is not', async () => {
  await activateSqlmesh();
  const faults = await faultsOf('python-models', {
    'models/score.py': '"""\n@model\n"""\nfrom vulcan import model\n@model("gold.score")\ndef execute(): ...',
    'models/shared.py': 'RATE = 2',
  });
  expect(faults.map(({ place }) => `${place.file}:${place.line}`)).toEqual(['models/score.py:5']);
});
