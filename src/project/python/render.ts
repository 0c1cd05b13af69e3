import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import type { ForeignSql, SqlTemplate } from '../../core/sql/fragment.ts';
import type { MacroContext } from '../../core/sql/macro-context.ts';
import { quoteTable } from '../../core/sql/names.ts';
import { toSql } from '../../core/sql/print.ts';
import { renderSql } from '../../core/sql/render.ts';
import type { Config } from '../config/config.ts';
import { type Answer, cacheSlot } from './cache.ts';
import { pythonFor } from './child.ts';
import { stopping } from './faults.ts';

/** The moments at which ldk renders only to compare and to analyse are all before it. */
const FIRST_REAL_TIME = Date.UTC(2004, 0, 1);

/** The statements that the template stands for at this moment, as SQLMesh writes them for Trino. */
export function renderForeign(
  { root }: Config,
  template: SqlTemplate,
  foreign: ForeignSql,
  context: MacroContext,
): string[] {
  const { text, place } = template;
  // Python may read the clock, so each build asks it again.
  const given = <Part extends ForeignSql['reads'][number]>(part: Part): MacroContext[Part] | undefined =>
    foreign.hasCode || foreign.reads.includes(part) ? context[part] : undefined;
  const mentions = ([name]: [string, unknown]): boolean => text.toLowerCase().includes(name);
  const isSample = Math.max(given('executionTime') ?? 0, given('window')?.end ?? 0) < FIRST_REAL_TIME;
  const namesTime = foreign.reads.some((part) => part === 'window' || part === 'executionTime');
  const args = {
    text,
    dialect: foreign.dialect,
    context: foreign.context,
    stage: given('stage'),
    window: given('window'),
    executionTime: given('executionTime'),
    environment: given('environment'),
    thisModel: context.thisModel && quoteTable(context.thisModel),
    views: context.views,
    isSample,
    // An analysis must also see the branches that are taken at other times.
    simplifies: !(isSample && namesTime && context.stage !== 'testing'),
    variables: context.variables,
    bindings: Object.fromEntries(
      Object.entries(context.bindings)
        .filter((entry) => foreign.context.role === 'audit' && (foreign.hasCode || mentions(entry)))
        .map(([name, value]) => [name, toSql(renderSql(value, context)).text]),
    ),
  };
  const ask = (): Answer<string[]> => pythonFor(root).callSync('render', args);
  try {
    // Every plan renders the samples and runs the unit tests. A build's moment never comes again.
    if (!isSample && context.stage !== 'testing') return ask().value;
    const slot = cacheSlot<string[]>(root, digest(args), args);
    return (slot.read() ?? slot.write(ask())).value;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const placed = new UserError(error.message, { ...error, place: error.place ?? place });
    const { thisModel } = context;
    throw stopping(placed, place.file, thisModel && `${thisModel.schema}.${thisModel.table}`);
  }
}
