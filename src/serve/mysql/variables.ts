import { findZone } from '../../core/wall-time.ts';
import { didYouMean } from '../../core/words.ts';
import type { Scalar } from '../../semantic/sql/plan/planner.ts';
import { DIVISION_DECIMALS } from '../../semantic/sql/translate/numbers.ts';
import { MAX_REQUEST_BYTES } from './channel.ts';
import { COLLATION } from './column-types.ts';
import { WireError } from './errors.ts';

export const SERVER_VERSION = '8.0.0-ldk';
export const IDLE_SECONDS = 8 * 60 * 60;

const LONGEST_VALUE = 500;
const NO_LIMIT = 2n ** 64n - 1n;

interface Variable {
  readonly initial: Scalar;
  /** The values that can be honoured, and the fix for any other. Without it, the variable is read-only. */
  readonly accepts?: readonly [(value: string) => boolean, string];
}

/** It cannot change an answer of a server that only reads. */
const harmless = (initial: Scalar): Variable => ({ initial, accepts: [() => true, 'Give a shorter value.'] });
const fixed = (initial: Scalar): Variable => ({ initial });
const matching = (initial: Scalar, pattern: RegExp, fix: string): Variable => ({
  initial,
  accepts: [(value) => pattern.test(value), fix],
});
const unicode = (initial: string): Variable =>
  matching(initial, /^(utf8\w*|binary|null)$/i, `Use ${initial}.`);

/** Those that clients and drivers ask for. */
const VARIABLES: ReadonlyMap<string, Variable> = new Map(
  Object.entries({
    auto_increment_increment: fixed(1n),
    autocommit: harmless(1n),
    character_set_client: unicode(COLLATION.charset),
    character_set_connection: unicode(COLLATION.charset),
    character_set_database: fixed(COLLATION.charset),
    character_set_results: unicode(COLLATION.charset),
    character_set_server: fixed(COLLATION.charset),
    collation_connection: unicode(COLLATION.name),
    collation_database: fixed(COLLATION.name),
    collation_server: fixed(COLLATION.name),
    default_storage_engine: fixed('ldk'),
    default_week_format: fixed(0n),
    div_precision_increment: fixed(BigInt(DIVISION_DECIMALS)),
    group_concat_max_len: harmless(NO_LIMIT),
    init_connect: fixed(''),
    interactive_timeout: harmless(BigInt(IDLE_SECONDS)),
    lc_time_names: matching('en_US', /^en_US$/i, 'Use en_US.'),
    license: fixed(''),
    lower_case_table_names: fixed(2n),
    max_allowed_packet: fixed(BigInt(MAX_REQUEST_BYTES)),
    max_execution_time: matching(0n, /^\d{1,9}$/, 'Give a number of milliseconds, or 0 for no limit.'),
    net_buffer_length: fixed(16_384n),
    net_read_timeout: harmless(30n),
    net_write_timeout: harmless(60n),
    performance_schema: fixed(0n),
    query_cache_size: fixed(0n),
    query_cache_type: harmless('OFF'),
    read_only: fixed(1n),
    session_track_schema: harmless(0n),
    session_track_system_variables: harmless(''),
    sql_auto_is_null: harmless(0n),
    sql_big_selects: harmless(1n),
    sql_mode: matching(
      'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES',
      /^(?!.*(NO_BACKSLASH_ESCAPES|HIGH_NOT_PRECEDENCE))/is,
      'Leave out NO_BACKSLASH_ESCAPES and HIGH_NOT_PRECEDENCE.',
    ),
    sql_quote_show_create: harmless(1n),
    sql_safe_updates: harmless(0n),
    sql_select_limit: matching(NO_LIMIT, /^\d+$/, 'Give a whole number, or DEFAULT.'),
    system_time_zone: fixed('UTC'),
    time_zone: {
      initial: 'SYSTEM',
      accepts: [isTimeZone, "Give a zone such as 'Europe/Paris', or whole hours such as '+02:00'."],
    },
    transaction_isolation: harmless('READ-COMMITTED'),
    transaction_read_only: harmless(0n),
    tx_isolation: harmless('READ-COMMITTED'),
    tx_read_only: harmless(0n),
    version: fixed(SERVER_VERSION),
    version_comment: fixed('ldk semantic layer'),
    wait_timeout: harmless(BigInt(IDLE_SECONDS)),
  } satisfies Record<string, Variable>),
);

/** What one connection has set, by lower-case name. */
export type Settings = ReadonlyMap<string, Scalar>;

export function allVariables(settings: Settings): [string, Scalar][] {
  return [...VARIABLES.keys()].map((name) => [name, readVariable(settings, name)]);
}

/** `written` is a bare name, or a form such as `@@session.name`. */
export function readVariable(settings: Settings, written: string): Scalar {
  const [name, { initial }] = findVariable(written);
  return settings.has(name) && !isGlobal(written) ? (settings.get(name) ?? null) : initial;
}

/** An undefined value stands for DEFAULT. */
export function withVariable(settings: Settings, written: string, value: Scalar | undefined): Settings {
  const [name, { initial, accepts }] = findVariable(written);
  if (!accepts || isGlobal(written))
    throw new WireError('bad-setting', `${written} cannot be set.`, 'Leave that SET out.');
  const [canHonour, fix] = accepts;
  if (value === undefined || (String(value).length <= LONGEST_VALUE && canHonour(String(value))))
    return new Map(settings).set(name, value === undefined ? initial : value);
  throw new WireError('bad-setting', `${name} cannot be ${value ?? 'NULL'}.`, fix);
}

/** What the settings mean for a semantic query. */
export function queryDefaults(settings: Settings): {
  timezone: string;
  limit: number | undefined;
  /** 0: none. */
  timeoutMs: number;
} {
  const zone = String(readVariable(settings, 'time_zone'));
  const limit = Number(readVariable(settings, 'sql_select_limit'));
  return {
    timezone: zoneName(zone),
    limit: limit < Number(NO_LIMIT) ? limit : undefined,
    timeoutMs: Number(readVariable(settings, 'max_execution_time')),
  };
}

function findVariable(written: string): [string, Variable] {
  const name = written.toLowerCase().replace(/^@@((session|local|global)\.)?/, '');
  const variable = VARIABLES.get(name);
  if (variable) return [name, variable];
  const fix = `${didYouMean(name, VARIABLES.keys())}SHOW VARIABLES lists them all.`;
  throw new WireError('unknown-variable', `There is no variable ${name}.`, fix);
}

function isGlobal(written: string): boolean {
  return /^@@global\./i.test(written);
}

function isTimeZone(value: string): boolean {
  const name = zoneName(value);
  return !/^[+-]/.test(name) && findZone(name) !== undefined;
}

/** Queries take only names, and the names of offsets have the opposite sign. */
function zoneName(value: string): string {
  const [, sign, hours] = /^([+-])(\d\d?):00$/.exec(value) ?? [];
  if (/^system$/i.test(value) || Number(hours) === 0) return 'UTC';
  return hours ? `Etc/GMT${sign === '+' ? '-' : '+'}${Number(hours)}` : value;
}
