import { bindTables, type Resolver } from '../../../core/sql/bind-tables.ts';
import { type Sql, type SqlTemplate, sql } from '../../../core/sql/fragment.ts';
import { tableKey } from '../../../core/sql/names.ts';
import { renderSql } from '../../../core/sql/render.ts';
import { QueryError } from '../../../core/trino/query-error.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import type { Config } from '../../../project/config/config.ts';
import { macroContext, projectScope } from '../../../project/models/scope.ts';
import { measure, type Reading } from '../probe.ts';
import type { CheckId, QualityResult } from '../result.ts';
import { sampleOf } from '../sample.ts';
import { rowsOf, sourceOf } from '../subject.ts';
import { withUniqueNames } from '../unique-names.ts';
import type { QualityPack } from './packs.ts';
import { nearestOf, notSupported, type Rule, type RulePlan, type Verdict } from './rule.ts';

interface RuleSetting {
  readonly config: Config;
  readonly resolve: Resolver;
  readonly executionTime: number;
}

interface RuleRun extends RuleSetting {
  readonly trino: Trino;
  readonly history: readonly QualityResult[];
  readonly isDue: (check: CheckId) => boolean;
}

const TIME_VARIABLES = ['execution_dt', 'run_date'];
/** Other strings match too, so that nothing is replaced inside one. Comments may hold a lone quote. */
const TIME_VARIABLE_OR_TEXT = /(?:\b(date|timestamp)\s*)?('?)\$\{(execution_dt|run_date)\}\2|'[^']*'|--.*/gi;

/** The rules of all the packs of one table, in one statement. */
export async function runRules(run: RuleRun, packs: readonly QualityPack[]): Promise<QualityResult[]> {
  const [first] = packs;
  if (!first) return [];
  const { trino, resolve, executionTime } = run;
  const rules = withUniqueNames(
    packs.flatMap((pack) => pack.rules.map((rule) => ({ ...rule, planned: planRule(rule, pack, run) }))),
  ).filter(({ name }) => run.isDue({ kind: 'dq', model: first.key, name }));
  const readings = await measure(
    { trino, source: sourceOf(first.table, resolve) },
    rules.map(({ planned }) => planned.probe),
  );
  const history = run.history.filter(
    ({ kind, model, value, checkedAt }) =>
      kind === 'dq' && model === first.key && value && checkedAt <= executionTime,
  );
  const results: QualityResult[] = [];
  for (const { planned, ...rule } of rules) {
    const { name, place, dimension } = rule;
    const past = history.filter((result) => result.name === name);
    const verdict = await judgeRule(trino, rule, planned, readings.shift() ?? null, past);
    const about = {
      model: first.key,
      name,
      place,
      ...(dimension && { dimension }),
      checkedAt: executionTime,
    };
    results.push({ kind: 'dq', ...about, ...verdict, blocking: false });
  }
  return results;
}

/** Throws a UserError for a malformed rule. */
export function planRule(rule: Rule, pack: QualityPack, setting: RuleSetting): RulePlan {
  const { resolve, executionTime } = setting;
  const source = sourceOf(pack.table, resolve);
  const own = rule.filter ? [packSql(rule.filter, pack, setting)] : [];
  const filters = [...(pack.filter ? [packSql(pack.filter, pack, setting)] : []), ...own];
  // A rule's own filter narrows the model inside its query too. The pack's leaves queries as they are written.
  const narrowed: Resolver = (name) =>
    own.length > 0 && tableKey(name) === pack.key
      ? { query: sql`SELECT * FROM ${rowsOf({ source, filters: own })}` }
      : resolve(name);
  const toSql = (template: SqlTemplate): Sql => packSql(template, pack, { ...setting, resolve: narrowed });
  return rule.plan({ subject: { source, filters }, executionTime, toSql });
}

async function judgeRule(
  trino: Trino,
  rule: Rule,
  plan: RulePlan,
  reading: Reading,
  past: readonly QualityResult[],
): Promise<Verdict> {
  if (reading instanceof QueryError) return { status: 'fail', message: `could not run: ${reading.message}` };
  const { sample, ...judged } = plan.judge(reading, past);
  const verdict: Verdict = judged.status === 'fail' && rule.warnOnly ? { ...judged, status: 'warn' } : judged;
  if (sample) return { ...verdict, sample: { ...sample, rows: sample.rows.slice(0, rule.samplesLimit) } };
  const bad = verdict.status === 'fail' || verdict.status === 'warn';
  return bad && plan.offenders
    ? { ...verdict, ...(await sampleOf(trino, plan.offenders, rule.samplesLimit)) }
    : verdict;
}

function packSql(
  template: SqlTemplate,
  { table }: QualityPack,
  { config, resolve, executionTime }: RuleSetting,
): Sql {
  const context = macroContext(projectScope(config), config, {
    stage: 'auditing',
    executionTime,
    thisModel: table,
  });
  return bindTables(renderSql({ ...template, text: withMacros(template) }, context), config.catalog, resolve);
}

/** `${execution_dt}` becomes a typed macro, quoted or not, since Trino never compares a time with text. */
function withMacros({ text, place }: SqlTemplate): string {
  const expanded = text.replace(
    TIME_VARIABLE_OR_TEXT,
    (match, type?: string, _quote?: string, variable?: string) => {
      if (!variable) return match.startsWith('--') ? '' : match;
      return type?.toLowerCase() === 'date' || variable === 'run_date' ? '@execution_date' : '@execution_dt';
    },
  );
  const [unknown, name = ''] = /\$\{([^{}']*)\}/.exec(expanded) ?? [];
  if (!unknown) return expanded;
  if (TIME_VARIABLES.includes(name.toLowerCase())) {
    const fix = `Build the text in SQL, as in 'on ' || CAST(${unknown} AS varchar).`;
    throw notSupported(`${unknown} within longer text`, place, fix);
  }
  const fix = `${nearestOf(name, TIME_VARIABLES)} A variable of config.yaml is written @name.`;
  throw notSupported(`the variable ${unknown}`, place, fix);
}
