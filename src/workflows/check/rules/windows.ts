import type { UserError } from '../../../core/errors.ts';
import type { SqlTemplate } from '../../../core/sql/fragment.ts';
import { asDottedName, valueEnd } from '../../../core/sql/grammar.ts';
import { type Token, tokenize } from '../../../core/sql/lexer.ts';
import { isTimeVariable } from '../../../core/sql/macros/time.ts';
import { outputColumns } from '../../../core/sql/projections.ts';
import { variablesUsed } from '../../../core/sql/render.ts';
import { firstToken, flatten, keyAt, type Nodes, nest } from '../../../core/sql/token-groups.ts';
import { didYouMean } from '../../../core/words.ts';
import type { Binding } from '../../../engine/bindings.ts';
import { hasStandardFilters, windowFaults } from '../../../engine/prepare/windows/window-faults.ts';
import { type Fault, fail, replaceText, warn } from '../../../project/fault.ts';
import {
  hasIndependentWindows,
  isEmbedded,
  isIncremental,
} from '../../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../../project/models/model.ts';
import { isTimestamp } from '../../../project/models/write/partitioning.ts';
import type { Project } from '../../../project/project.ts';
import type { Facts } from '../facts.ts';
import { renderedQuery } from '../mentions.ts';
import { modelRule, unlessUnread, upstreamType } from '../model-rule.ts';
import { once } from '../once.ts';
import { faultOf, type Rule, Skip, verdict } from '../rule.ts';

/** `value operator bound`, turned round where it is written the other way. */
interface UpperBound {
  readonly value: Nodes;
  readonly operator: Token;
  readonly bound: Nodes;
  readonly inclusive: boolean;
}

const FILTER = '>= @start_dt AND … <= @end_dt';
const JINJA_DAY_BOUND = /<\s*(?:DATE\s*)?'\{\{\s*end_(?:ds|date)\s*\}\}'(?!\s*\+)/i;

export const timeColumn: Rule = modelRule(
  {
    name: 'time-column',
    finds: "A `time_column` that is missing, or is not one of the query's columns.",
    manual: 'B3 F13',
  },
  'Each time-range model has a time_column among its columns.',
  ({ project, problems }) => [
    // Such a model cannot be read at all, and it is this rule that says so.
    ...problems.filter(({ code }) => code === 'time-column').map(faultOf),
    ...project.models.flatMap((model) => timeColumnFaults(model, project)),
  ],
);

export const windowFilter: Rule = {
  name: 'window-filter',
  finds: 'No window filter, or one that loses rows. One bound warns. `--fix` mends `@end_date`.',
  manual: 'B3 F13',
  async check(facts) {
    const { project, problems } = await facts.sources();
    const faults = project.models.flatMap((model) => missingBounds(model, project));
    const tryOnTrino = windowTester(facts, project);
    let skip: Skip | undefined;
    for (const model of project.models.filter(({ kind }) => isIncremental(kind))) {
      const written = withEmbedded(model, project).flatMap((each) =>
        templatesOf(each).flatMap((template) => dayBoundFaults(template, each, project)),
      );
      try {
        const found = await tryOnTrino(model);
        faults.push(...found.map((error) => withRepairs(faultOf(error), written)));
      } catch (error) {
        if (!(error instanceof Skip)) throw error;
        // Without Trino, only the commonest mistakes can be told from the text.
        faults.push(...written);
        skip ??= error;
      }
    }
    if (skip && faults.length === 0) throw skip;
    return verdict(
      unlessUnread(faults, problems),
      'Each incremental model reads just its window, and all of it.',
    );
  },
};

/** What a plan of the files would refuse. Throws `Skip` where Trino is needed and cannot say. */
function windowTester(facts: Facts, project: Project): (model: Model) => Promise<UserError[]> {
  const bindings = new Map<string, Binding>();
  const site = { bindings, config: project.config };
  for (const model of project.models.filter(({ kind }) => isEmbedded(kind)))
    bindings.set(model.key, { model, columns: [], hidesColumns: false });
  const lookUp = once(async () => {
    const { trino } = await facts.cluster();
    const { projectColumns } = await import('../../../engine/project-columns.ts');
    return { trino, columnsOf: projectColumns(trino, project) };
  });
  return async (model) => {
    if (hasStandardFilters(model, site)) return [];
    const { trino, columnsOf } = await lookUp();
    const needed = new Set([model.key, ...withEmbedded(model, project).flatMap(({ reads }) => reads)]);
    for (const each of project.models.filter(({ key }) => needed.has(key))) {
      const columns = await columnsOf(each.key);
      if (!columns)
        throw new Skip(`Trino cannot give the columns of ${each.key}.`, {
          blocked: true,
          fix: '`ldk plan` says why.',
        });
      bindings.set(each.key, { model: each, columns, hidesColumns: false });
    }
    return windowFaults(trino, model, site, { columns: bindings.get(model.key)?.columns ?? [] });
  };
}

function withRepairs(fault: Fault, written: readonly Fault[]): Fault {
  const same = written.find(
    ({ place }) => place?.file === fault.place?.file && place?.line === fault.place?.line,
  );
  return { ...fault, repairs: same?.repairs ?? [] };
}

function timeColumnFaults(model: Model, project: Project): Fault[] {
  const { kind, place } = model;
  if (!('timeColumn' in kind)) return [];
  const outputs = outputColumns(renderedQuery(model, project));
  const names = outputs.flatMap(({ name }) => name ?? []);
  if (outputs.length === 0 || outputs.some(({ star }) => star) || names.includes(kind.timeColumn)) return [];
  const message = `time_column names ${kind.timeColumn}, which the query does not give.`;
  return [fail(message, place, `${didYouMean(kind.timeColumn, names)}Name one of the query's columns.`)];
}

function missingBounds(model: Model, project: Project): Fault[] {
  if (!hasIndependentWindows(model.kind) || model.python) return [];
  const used = withEmbedded(model, project).flatMap(templatesOf).flatMap(namesUsed).filter(isTimeVariable);
  const [hasStart, hasEnd] = ['start', 'end'].map((side) => used.some((name) => name.startsWith(side)));
  const place = model.query?.place;
  const fix = `Filter its source with WHERE … ${FILTER}.`;
  if (hasStart && hasEnd) return [];
  if (!hasStart && !hasEnd)
    return [fail(`${model.key} has no window filter, so each run reads all of its source.`, place, fix)];
  return [
    warn(`${model.key} does not filter by the ${hasStart ? 'end' : 'start'} of its window.`, place, fix),
  ];
}

/** In Jinja, a time variable is a plain word. */
function namesUsed(template: SqlTemplate): string[] {
  if (template.foreign) return template.foreign.reads.includes('window') ? ['start_dt', 'end_dt'] : [];
  const blocks = tokenize(template).filter(({ kind }) => kind === 'jinja');
  return [...variablesUsed(template), ...blocks.flatMap(({ text }) => text.match(/\w+/g) ?? [])];
}

function withEmbedded(model: Model, project: Project): Model[] {
  const found = new Set([model]);
  for (const { reads } of found) {
    for (const parent of project.models)
      if (isEmbedded(parent.kind) && reads.includes(parent.key)) found.add(parent);
  }
  return [...found];
}

function templatesOf({ query, scope }: Model): SqlTemplate[] {
  return query ? [query, ...scope.definitions] : [];
}

/** `@end_date` is the window's last day, not the day after it. */
function dayBoundFaults(template: SqlTemplate, model: Model, project: Project): Fault[] {
  const tokens = tokenize(template);
  const lostDay = (bound: string): string =>
    `${bound} is the window's last day, so < leaves that day out: a daily run loads nothing.`;
  const inJinja = tokens
    .filter(({ kind, text }) => kind === 'jinja' && JINJA_DAY_BOUND.test(text))
    .map(({ place }) => fail(lostDay('end_ds'), place, 'Compare with <=.'));
  const inSql = upperBounds(nest(tokens)).flatMap(({ value, operator, bound, inclusive }) => {
    const macro = lastDayIn(bound);
    if (!macro) return [];
    const type = upstreamType(model, asDottedName(value)?.at(-1) ?? '', project) ?? '';
    if (inclusive && !isTimestamp(type)) return [];
    const mended = type === 'date' ? macro.text : '@end_dt';
    // Text may hold dates or times, and only its owner knows which.
    const isMechanical = bound.length === 1 && macro.key === '@END_DATE';
    const repairs = [
      replaceText(macro.place, macro.text, mended),
      ...(inclusive ? [] : [replaceText(operator.place, operator.text, `${operator.text}=`)]),
    ];
    const message = inclusive
      ? `Against a timestamp, ${macro.text} is the first instant of the window's last day, so the rest of that day is lost.`
      : lostDay(macro.text);
    return [fail(message, macro.place, 'Compare with <= @end_dt.', isMechanical ? repairs : [])];
  });
  return [...inJinja, ...inSql];
}

/** The macro, if `bound` is the last day and nothing is added to it. */
function lastDayIn(bound: Nodes): Token | undefined {
  const tokens = flatten(bound);
  const has = (...keys: string[]): boolean => tokens.some(({ key }) => keys.includes(key));
  if (has('+', 'DATE_ADD', 'DATEADD', '||', 'CONCAT', 'SELECT')) return undefined;
  const days = ['@END_DATE', '@END_DS', ...(has('DATE') ? ['@END_DT', '@END_DTNTZ'] : [])];
  return tokens.find(({ key }) => days.includes(key));
}

function upperBounds(nodes: Nodes): UpperBound[] {
  const found = nodes.flatMap((node) => (node.kind === 'group' ? upperBounds(node.nodes) : []));
  for (let start = 0; start < nodes.length; ) {
    const middle = valueEnd(nodes, start);
    const [left, node] = [nodes.slice(start, middle), nodes[middle]];
    start = Math.max(middle, start + 1);
    if (!node || left.length === 0) continue;
    const operator = firstToken(node);
    const end = valueEnd(nodes, middle + 1);
    const right = nodes.slice(middle + 1, end);
    const inclusive = node.key.endsWith('=');
    if (['<', '<='].includes(node.key)) found.push({ value: left, operator, bound: right, inclusive });
    if (['>', '>='].includes(node.key)) found.push({ value: right, operator, bound: left, inclusive });
    if (node.key === 'BETWEEN' && keyAt(nodes, end) === 'AND') {
      found.push({
        value: left,
        operator,
        bound: nodes.slice(end + 1, valueEnd(nodes, end + 1)),
        inclusive: true,
      });
    }
  }
  return found;
}
