import { type Place, UserError } from '../../errors.ts';
import { didYouMean } from '../../words.ts';
import type { MacroContext, VariableValue } from '../macro-context.ts';
import { quoteTable } from '../names.ts';
import { quoteString } from '../quote.ts';
import { isTimeVariable, type TimeValue, timeVariable } from './time.ts';

const COMMON_NAMES = ['start', 'end', 'execution']
  .flatMap((prefix) => ['dt', 'date', 'ds', 'ts'].map((suffix) => `${prefix}_${suffix}`))
  .concat('this_model', 'this_env', 'runtime_stage');

/** A variable that ldk itself provides, if it has a value at this moment. */
export function builtInVariable(name: string, context: MacroContext): TimeValue | undefined {
  if (name === 'this_model' && context.thisModel) {
    const table = quoteTable(context.thisModel);
    return { text: table, sql: table };
  }
  const text =
    name === 'runtime_stage' ? context.stage : name === 'this_env' ? context.environment : undefined;
  return text === undefined ? timeVariable(name, context) : { text, sql: quoteString(text) };
}

/** Users choose the names, so `constructor` must not find the one that every object inherits. */
export function ownValue<Value>(record: Readonly<Record<string, Value>>, name: string): Value | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}

export function literalOf(value: VariableValue): string {
  if (typeof value === 'string') return quoteString(value);
  if (value === null || typeof value !== 'object') return String(value).toUpperCase();
  const values = Object.values(value).map(literalOf).join(', ');
  if (Array.isArray(value)) return `(${values})`;
  return `MAP(ARRAY[${Object.keys(value).map(quoteString).join(', ')}], ARRAY[${values}])`;
}

/** `written` is the name as the user wrote it, and `known` are the names that the user has defined. */
export function undefinedVariable(name: string, written: string, known: string[], place: Place): UserError {
  if (isTimeVariable(name)) {
    return new UserError(`${written} has no value here, because no time window is being loaded.`, {
      code: 'macro',
      fix: 'Use it in an incremental model, or use @execution_dt or @execution_date instead.',
      place,
    });
  }
  if (COMMON_NAMES.includes(name)) {
    const where = name === 'this_model' ? "in a model's statements or audits" : 'in before_all or after_all';
    return new UserError(`${written} has no value here.`, { code: 'macro', fix: `Use it ${where}.`, place });
  }
  return new UserError(`The variable ${written} is not defined.`, {
    code: 'macro',
    fix: `${didYouMean(name, [...known, ...COMMON_NAMES])}Define it under variables in config.yaml, or with @DEF.`,
    place,
  });
}
