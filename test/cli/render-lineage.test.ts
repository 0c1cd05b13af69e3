import { describe, expect, test, vi } from 'vitest';
import { run as lineage } from '../../src/cli/commands/lineage.ts';
import { run as render } from '../../src/cli/commands/render.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { folderWith, refusal } from '../project/folder.ts';

const contextFor = (files) => ({ dir: folderWith(files), progress: { ...silentProgress, warn: vi.fn() } });

describe('render', () => {
  const files = {
    '.env': "LDK_T_SALT=it's secret",
    'config.yaml': 'variables: { salt: "{{ env_var(\'LDK_T_SALT\') }}" }',
    'models/days.sql':
      "MODEL (name s.days, kind INCREMENTAL_BY_TIME_RANGE (time_column d), cron '0 6 * * *'); SELECT @start_ts AS d, @end_ts AS e",
    'models/inner.sql': 'MODEL (name s.salted, kind EMBEDDED); SELECT @salt AS x',
    'models/outer.sql': 'MODEL (name s.whole, kind FULL); SELECT x::INT FROM s.salted; ANALYZE @this_model',
    'models/seed.sql': "MODEL (name s.seed, kind SEED (path 'a.csv'))",
    'models/a.csv': 'a',
  };

  test.each([
    [{ start: '2026-03-01', end: '2026-03-02' }, '2026-03-01', '2026-03-02'],
    [{ end: '2026-03-02' }, '2026-03-02', '2026-03-02'],
    [{ executionTime: '2026-03-10 07:00' }, '2026-03-09', '2026-03-09'],
    [{ executionTime: '2026-03-10 05:00', start: '3 days ago' }, '2026-03-07', '2026-03-08'],
  ])('%j covers %s to %s', async (options, first, last) => {
    const { text } = await render(contextFor(files), options, ['days']);
    expect(text).toBe(`SELECT '${first} 00:00:00' AS d, '${last} 23:59:59.999999' AS e`);
  });

  test('inlines embedded models, shows statements, and hides values from the environment', async () => {
    const context = contextFor(files);
    const outcome = await render(context, { start: '2020-01-01' }, ['s.whole']);
    expect(outcome.text).toMatch(
      /^SELECT CAST\(x AS INT\) AS "x" FROM \(SELECT '\$\{LDK_T_SALT\}' AS x\) AS "salted";\n\nANALYZE "lakehouse"."s"."whole";$/i,
    );
    expect(JSON.stringify(outcome.json)).not.toContain('secret');
    expect(context.progress.warn).toHaveBeenCalledWith(expect.stringContaining('no window'));
  });

  test.each([
    ['s.seed', {}, /is a seed.*models\/a.csv/],
    ['s.days', { start: '2026-03-05', end: '2026-03-01' }, /not before --end/],
    ['s.days', { start: '2026-03-12', executionTime: '2026-03-10' }, /is empty/],
    ['s.dayz', {}, /Did you mean s.days/],
  ])('refuses %s with %j', async (name, options, expected) => {
    expect(await refusal(() => render(contextFor(files), options, [name]))).toMatch(expected);
  });
});

describe('lineage', () => {
  const files = {
    'config.yaml': '',
    'models/a.sql': 'MODEL (name c.s.a, kind FULL); SELECT * FROM c.raw."we""b>"',
    'models/b.sql': 'MODEL (name c.s.b); SELECT * FROM c.s.a',
    'models/c.sql': 'MODEL (name c.s.c); SELECT * FROM c.s.a, c.s.b, c.raw.other',
    'models/d.sql': 'MODEL (name c.s.d); SELECT * FROM c.s.c',
  };

  test('draws each branch of the project once', async () => {
    expect((await lineage(contextFor(files), {}, [])).text.split('\n')).toEqual([
      'c.raw."we""b>" (SOURCE)',
      '└─ c.s.a (FULL)',
      '   ├─ c.s.b (VIEW)',
      '   │  └─ c.s.c (VIEW)',
      '   │     └─ c.s.d (VIEW)',
      '   └─ c.s.c (VIEW) see above',
      'c.raw.other (SOURCE)',
      '└─ c.s.c (VIEW) see above',
    ]);
  });

  test('draws both directions from one model', async () => {
    expect((await lineage(contextFor(files), {}, ['b'])).text.split('\n')).toEqual([
      'Upstream',
      'c.s.b (VIEW)',
      '└─ c.s.a (FULL)',
      '   └─ c.raw."we""b>" (SOURCE)',
      '',
      'Downstream',
      'c.s.b (VIEW)',
      '└─ c.s.c (VIEW)',
      '   └─ c.s.d (VIEW)',
    ]);
  });

  test('Mermaid keeps names as text, and leaves out what is unrelated', async () => {
    const { text } = await lineage(contextFor(files), { format: 'mermaid' }, ['b']);
    expect(text).toContain('n0[("c.raw.#34;we#34;#34;b#62;#34;")]');
    expect(text.match(/n\d --> n\d/g)).toEqual([
      'n0 --> n1',
      'n1 --> n2',
      'n1 --> n3',
      'n2 --> n3',
      'n3 --> n4',
    ]);
    expect(text).not.toContain('other');
  });

  test('JSON starts from a source table too', async () => {
    expect(JSON.parse((await lineage(contextFor(files), { format: 'json' }, ['c.raw.other'])).text)).toEqual({
      focus: 'c.raw.other',
      nodes: [
        { name: 'c.raw.other', kind: 'SOURCE', reads: [] },
        { name: 'c.s.c', kind: 'VIEW', file: 'models/c.sql', reads: ['c.raw.other'] },
        { name: 'c.s.d', kind: 'VIEW', file: 'models/d.sql', reads: ['c.s.c'] },
      ],
    });
  });
});
