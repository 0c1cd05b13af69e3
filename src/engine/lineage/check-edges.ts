import { groupBy, memoize } from '../../core/collections.ts';
import type { Place } from '../../core/errors.ts';
import { sql } from '../../core/sql/fragment.ts';
import { tokensOf } from '../../core/sql/lexer.ts';
import { usesByColumn } from '../../core/sql/lineage/uses.ts';
import type { TableName } from '../../core/sql/names.ts';
import { SAMPLE_MOMENT, tablesIn } from '../../project/models/loading.ts';
import type { Project } from '../../project/project.ts';
import { compileQuery, compileSampleAudits } from '../quality/audit/compile.ts';
import type { QualityPack } from '../quality/dq/packs.ts';
import { planRule } from '../quality/dq/run-rules.ts';
import type { Probe } from '../quality/probe.ts';
import { sourceOf } from '../quality/subject.ts';
import { withUniqueNames } from '../quality/unique-names.ts';
import type { LineageItem } from './graph.ts';
import type { Edges } from './model-edges.ts';
import type { ProjectTables } from './tables.ts';

interface Check {
  readonly item: LineageItem;
  readonly place: Place;
  readonly text: string;
  readonly reads: readonly string[];
}

/** From a column to the audits and dq rules whose verdict it can change, by the SQL that they would send. */
export function checkEdges(
  project: Omit<Project, 'root'>,
  packs: readonly QualityPack[],
  tables: ProjectTables,
): Edges {
  const byTable = groupBy(
    checksOf(project, packs).flatMap((check) => check.reads.map((table) => ({ table, check }))),
    ({ table }) => table,
  );
  const usesIn = memoize((readers: readonly { readonly check: Check }[]) =>
    usesByColumn(
      readers.flatMap(({ check: { item, place, text, reads } }) => {
        const { outputs, rows } = tables.resolve(text, reads, () => tokensOf(text));
        return [...outputs.flatMap(({ uses }) => uses), ...rows].map((use) => ({ ...use, to: item, place }));
      }),
    ),
  );
  return (from) => {
    const { table = '', column } = from;
    const readers = byTable.get(table);
    if (column === undefined || !readers) return [];
    const uses = usesIn(readers)(table, column);
    return uses.map(({ to, field, place, unknown }) => ({ from, to, kind: 'check', field, place, unknown }));
  };
}

function checksOf(
  { config, models, externalModels, standaloneAudits }: Omit<Project, 'root'>,
  packs: readonly QualityPack[],
): Check[] {
  const resolve = (): undefined => undefined;
  const check = (
    type: 'audit' | 'dq rule',
    { name, place }: { readonly name: string; readonly place: Place },
    probe: Probe,
    owner?: { readonly key: string; readonly name: TableName },
  ): Check => {
    const { text } =
      'query' in probe
        ? probe.query
        : sql`SELECT ${probe.aggregate}\nFROM ${owner ? sourceOf(owner.name, resolve) : ''}`;
    const item = { id: `${type} ${name}${owner ? ` on ${owner.key}` : ''}`, type, table: owner?.key };
    return { item, place, text, reads: tablesIn([tokensOf(text)], config) };
  };
  const setting = {
    config,
    resolve,
    executionTime: 0,
    moment: { ...SAMPLE_MOMENT, stage: 'auditing' },
  } as const;
  const rules = [...groupBy(packs, ({ key }) => key).values()].flatMap((own) =>
    withUniqueNames(own.flatMap((pack) => pack.rules.map((rule) => ({ ...rule, pack })))),
  );
  return [
    ...[...models, ...externalModels].flatMap((owner) =>
      compileSampleAudits(owner, config).map((audit) => check('audit', audit, audit.test.probe, owner)),
    ),
    ...withUniqueNames(standaloneAudits).map((audit) =>
      check('audit', audit, compileQuery(audit, audit.arguments, setting).probe),
    ),
    ...rules.map(({ pack, ...rule }) =>
      check('dq rule', rule, planRule(rule, pack, setting).probe, { key: pack.key, name: pack.table }),
    ),
  ];
}
