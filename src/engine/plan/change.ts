import type { Column } from '../../core/sql/names.ts';
import type { Config } from '../../project/config/config.ts';
import type { Model } from '../../project/models/model.ts';
import type { Aspects, Definition } from '../state/records.ts';
import { FIXTURE_ASPECT, metadataOf } from './definition.ts';
import type { Reach, Upstream } from './impact/impact.ts';
import { traceChange } from './impact/trace-change.ts';
import type { Renames } from './renames.ts';

export type Category = 'added' | 'breaking' | 'non-breaking' | 'metadata' | 'indirect' | 'renamed';

export interface Change extends Reach {
  /** Absent when the model is as it was, and no change upstream reaches it. */
  readonly category?: Category | undefined;
  readonly reasons: readonly string[];
  /** Whether a fixture changed here or upstream. */
  readonly newSourceRows: boolean;
}

export interface ParentChange extends Upstream {
  readonly newSourceRows: boolean;
}

/** Edits to these may leave some columns as they are. The last three change how rows are stored, not what they are. */
const TRACED_ASPECTS = ['query', 'columns', 'partitioning', 'physical properties', 'stamp'];

interface ChangeContext {
  /** Those that the model had. */
  readonly columns: readonly Column[];
  readonly parents: readonly ParentChange[];
  /** Whether Trino found other columns than an earlier trace of this change foresaw. */
  readonly isUnforeseen: boolean;
}

export function classifyChange(
  before: Definition | undefined,
  after: Definition,
  { columns, parents, isUnforeseen }: ChangeContext,
  config: Config,
): Change {
  const unreached = { impact: 'none', felt: [], uses: [] } as const;
  if (!before)
    return { ...unreached, category: 'added', reasons: [], impact: 'breaking', newSourceRows: false };
  const data = changedAspects(before.data, after.data);
  const own = [
    ...data,
    ...changedAspects(metadataOf(before), metadataOf(after)).filter((name) => name !== 'dependencies'),
  ];
  // A rollup serves only the table that it was made from.
  const breaks = ({ impact }: ParentChange): boolean =>
    impact === 'breaking' || (!!after.model.isRollup && impact !== 'none');
  const broken = parents.filter(breaks).map(({ model }) => model.key);
  const edits = data.includes('query') ? 'query' : data.length > 0 ? 'table' : 'none';
  const reachOf = (): Reach => {
    if (broken.length > 0 || data.some((aspect) => !TRACED_ASPECTS.includes(aspect)))
      return { impact: 'breaking', felt: broken, uses: [] };
    // This spares an unchanged plan the grammar.
    if (edits === 'none' && parents.every(({ impact }) => impact === 'none')) return unreached;
    const traced = traceChange(before.model, { model: after.model, columns, parents }, edits, config);
    return isUnforeseen
      ? { ...traced, impact: 'breaking', cause: 'its columns differ in more than was edited' }
      : traced;
  };
  const reach = reachOf();
  const { impact, felt } = reach;
  const categoryOf = (): Category | undefined => {
    if (impact === 'none') return own.length > 0 ? 'metadata' : undefined;
    if (data.every(isFixtureAspect)) return 'indirect';
    const isAdditive = impact !== 'breaking' && !columns.some(({ name }) => impact.changed.includes(name));
    return isAdditive ? 'non-breaking' : 'breaking';
  };
  return {
    ...reach,
    category: categoryOf(),
    reasons: [...own, ...felt.map((key) => `upstream ${key}`)],
    newSourceRows: data.some(isFixtureAspect) || parents.some((parent) => parent.newSourceRows),
  };
}

/** Adds that the model, or a parent that it names, has another name. */
export function withRenames(change: Change, { key, reads }: Model, renames: Renames): Change {
  const old = renames.get(key);
  const parents = change.category === 'added' ? [] : reads.filter((parent) => renames.has(parent));
  if (old === undefined && parents.length === 0) return change;
  const reasons = [...(old ? [`was ${old}`] : []), ...parents.map((parent) => `new name of ${parent}`)];
  const category = change.impact !== 'none' ? change.category : old ? 'renamed' : 'metadata';
  return { ...change, category, reasons: [...reasons, ...change.reasons] };
}

function changedAspects(before: Aspects, after: Aspects): string[] {
  return Object.keys({ ...after, ...before }).filter((name) => {
    // Reading another table shows as a change of the query, not of that table's fixture.
    if (isFixtureAspect(name) && before.query !== after.query && !(name in before && name in after))
      return false;
    return before[name] !== after[name];
  });
}

function isFixtureAspect(name: string): boolean {
  return name.startsWith(FIXTURE_ASPECT);
}
