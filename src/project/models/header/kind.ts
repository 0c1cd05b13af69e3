import { UserError, unsupported } from '../../../core/errors.ts';
import { bracketed } from '../../../core/sql/brackets.ts';
import type { SqlTemplate } from '../../../core/sql/fragment.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import { nameOf } from '../../../core/sql/tokens.ts';
import { didYouMean } from '../../../core/words.ts';
import type { Config } from '../../config/config.ts';
import { readSeed } from '../kinds/seed.ts';
import type {
  ChangePolicy,
  IncrementalOptions,
  Kind,
  ScdKind,
  TimeRangeKind,
  UniqueKeyKind,
} from '../model.ts';
import { asType } from './columns.ts';
import { optional, type Properties, readProperties, refuseOtherDialects, required } from './properties.ts';
import {
  asCall,
  asChoice,
  asColumnName,
  asCount,
  asFlag,
  asList,
  asTemplate,
  asText,
  badValue,
  part,
  type Value,
} from './value.ts';

const POLICIES = ['on_destructive_change', 'on_additive_change'];
const INCREMENTAL = [
  ...POLICIES,
  'forward_only',
  'disable_restatement',
  'lookback',
  'batch_size',
  'batch_concurrency',
  'dialect',
];
const SCD = [
  ...INCREMENTAL,
  'unique_key',
  'valid_from_name',
  'valid_to_name',
  'time_data_type',
  'invalidate_hard_deletes',
  'updated_at_name',
];

const OPTIONS = {
  VIEW: ['materialized'],
  FULL: [],
  EMBEDDED: [],
  EXTERNAL: [],
  SEED: ['path', 'csv_settings', 'batch_size'],
  INCREMENTAL_BY_TIME_RANGE: [...INCREMENTAL, 'time_column', 'partition_by_time_column'],
  INCREMENTAL_BY_PARTITION: INCREMENTAL,
  INCREMENTAL_BY_UNIQUE_KEY: [...INCREMENTAL, 'unique_key', 'when_matched', 'merge_filter'],
  SCD_TYPE_2_BY_TIME: [...SCD, 'updated_at_as_valid_from'],
  SCD_TYPE_2_BY_COLUMN: [...SCD, 'columns', 'execution_time_as_valid_from'],
} as const;

const REFUSED_KINDS = ['INCREMENTAL_UNMANAGED', 'MANAGED', 'CUSTOM', 'DBT_CUSTOM'];
const REFUSED_OPTIONS = ['auto_restatement_cron', 'auto_restatement_intervals'];

/** The kind in a model's `properties`, which also hold the defaults of some of its options. */
export function readKind(properties: Properties, config: Config): Kind | { readonly name: 'EXTERNAL' } {
  const call = optional(properties, 'kind', asCall);
  if (!call) return { name: 'VIEW' };
  const name = kindName(call.name.toUpperCase(), call.rest);
  const owner = { ...call.rest, key: name };
  const options = new Map([
    ...[...properties].filter(([key]) => POLICIES.includes(key)),
    ...readProperties(asList(owner), { known: OPTIONS[name], refused: REFUSED_OPTIONS }),
  ]);
  optional(options, 'dialect', refuseOtherDialects);
  switch (name) {
    case 'SEED':
      return readSeed(options, owner, config.root);
    case 'INCREMENTAL_BY_TIME_RANGE':
      return readTimeRange(options, owner, config);
    case 'INCREMENTAL_BY_PARTITION':
      return { name, ...readHistoryKeeping(options, owner) };
    case 'INCREMENTAL_BY_UNIQUE_KEY':
      return readUniqueKey(options, owner);
    case 'SCD_TYPE_2_BY_TIME':
    case 'SCD_TYPE_2_BY_COLUMN':
      return readScd(name, options, owner);
    default:
      return { name };
  }
}

function kindName(written: string, { place }: Value): keyof typeof OPTIONS {
  if (written === 'SCD_TYPE_2') return 'SCD_TYPE_2_BY_TIME';
  if (Object.hasOwn(OPTIONS, written)) return written as keyof typeof OPTIONS;
  if (REFUSED_KINDS.includes(written)) throw unsupported(`the kind ${written}`, place);
  const known = Object.keys(OPTIONS);
  throw new UserError(`There is no kind ${written}.`, {
    code: 'model',
    place,
    fix: didYouMean(written, known).trim() || `Use one of: ${known.join(', ')}.`,
  });
}

function readTimeRange(options: Properties, owner: Value, config: Config): TimeRangeKind {
  const written = required(options, 'time_column', owner);
  const [column, format, extra] = asList(written);
  if (!column || extra || (format && format.tokens[0]?.kind !== 'string')) {
    throw badValue(
      written,
      'one column, with or without a format',
      "Write time_column ds or time_column (ds, '%Y%m%d').",
    );
  }
  return {
    name: 'INCREMENTAL_BY_TIME_RANGE',
    ...readIncremental(options),
    timeColumn: asColumnName(column),
    timeFormat: format ? asText(format) : config.timeColumnFormat,
    partitionByTimeColumn: optional(options, 'partition_by_time_column', asFlag) ?? true,
  };
}

function readUniqueKey(options: Properties, owner: Value): UniqueKeyKind {
  const [whenMatched, mergeFilter] = [options.get('when_matched'), options.get('merge_filter')];
  return {
    name: 'INCREMENTAL_BY_UNIQUE_KEY',
    ...readIncremental(options),
    uniqueKey: asExpressions(required(options, 'unique_key', owner)),
    whenMatched:
      whenMatched && asTemplate(part(whenMatched, bracketed(whenMatched.tokens) ?? whenMatched.tokens)),
    mergeFilter: mergeFilter && asTemplate(mergeFilter),
  };
}

function readScd(name: ScdKind['name'], options: Properties, owner: Value): ScdKind {
  const byTime = name === 'SCD_TYPE_2_BY_TIME';
  const watched = byTime ? undefined : asExpressions(required(options, 'columns', owner));
  const kind = {
    name,
    ...readHistoryKeeping(options, owner),
    disableRestatement: optional(options, 'disable_restatement', asFlag) ?? true,
    uniqueKey: asExpressions(required(options, 'unique_key', owner)),
    validFrom: optional(options, 'valid_from_name', asColumnName) ?? 'valid_from',
    validTo: optional(options, 'valid_to_name', asColumnName) ?? 'valid_to',
    timeType: optional(options, 'time_data_type', asType) ?? 'timestamp(3)',
    invalidateHardDeletes: optional(options, 'invalidate_hard_deletes', asFlag) ?? false,
    updatedAt: optional(options, 'updated_at_name', asColumnName) ?? (byTime ? 'updated_at' : undefined),
    updatedAtAsValidFrom: optional(options, 'updated_at_as_valid_from', asFlag) ?? false,
    watched: watched?.some(({ text }) => text === '*') ? ('*' as const) : watched,
    executionTimeAsValidFrom: optional(options, 'execution_time_as_valid_from', asFlag) ?? false,
  };
  if (kind.validFrom === kind.validTo) {
    throw new UserError(`valid_from_name and valid_to_name are both ${kind.validTo}.`, {
      code: 'model',
      place: owner.place,
      fix: 'Give them different names.',
    });
  }
  return kind;
}

/** Their rows cannot be had again from the source, so an edit never rebuilds them. */
function readHistoryKeeping(options: Properties, owner: Value): IncrementalOptions {
  if (optional(options, 'forward_only', asFlag) === false) {
    throw unsupported(`forward_only false in ${owner.key}`, options.get('forward_only')?.place);
  }
  return { ...readIncremental(options), forwardOnly: true };
}

function readIncremental(options: Properties): IncrementalOptions {
  return {
    forwardOnly: optional(options, 'forward_only', asFlag) ?? false,
    disableRestatement: optional(options, 'disable_restatement', asFlag) ?? false,
    onDestructiveChange: optional(options, 'on_destructive_change', asPolicy) ?? 'error',
    onAdditiveChange: optional(options, 'on_additive_change', asPolicy) ?? 'allow',
    lookback: optional(options, 'lookback', (value) => asCount(value, 0)) ?? 0,
    batchSize: optional(options, 'batch_size', (value) => asCount(value, 1)),
  };
}

function asPolicy(value: Value): ChangePolicy {
  if (asText(value).toLowerCase() === 'ignore') throw unsupported(`${value.key} ignore`, value.place);
  return asChoice(value, ['allow', 'warn', 'error']);
}

/** A string names a column here. Left as SQL, it would be one constant for every row. */
function asExpressions(value: Value): SqlTemplate[] {
  const items = asList(value);
  if (items.length === 0) throw badValue(value, 'one or more columns', `Write ${value.key} (a, b).`);
  return items.map((item) => {
    const [token, extra] = item.tokens;
    if (token?.kind !== 'string' || extra) return asTemplate(item);
    return { text: nameOf(token) === '*' ? '*' : quoteIdentifier(nameOf(token)), place: item.place };
  });
}
