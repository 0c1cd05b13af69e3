import type { Result, Value } from '../../core/trino/trino.ts';
import type { Scalar, Server } from '../../semantic/sql/plan/planner.ts';
import type { Expression, Select } from '../../semantic/sql/read/tree.ts';
import { answerSql, compileSql } from '../../semantic/sql/statement.ts';
import { shownType } from './column-types.ts';
import { WireError } from './errors.ts';
import { evaluate } from './evaluate.ts';
import { informationSchema } from './information-schema.ts';
import type { Reply } from './replies.ts';
import type { Session, StatementContext } from './statements.ts';
import { queryDefaults, readVariable, SERVER_VERSION } from './variables.ts';

export async function answerSelect(
  select: Select,
  session: Session,
  { source, signal }: StatementContext,
): Promise<Reply> {
  const known = selectKnown(select, session);
  if (known) return known;
  session.last = undefined;
  const { timezone, limit, timeoutMs } = queryDefaults(session.settings);
  const current = await source.current();
  const server: Server = {
    database: session.database,
    table: (name) => informationSchema(name, { ...session, layer: current.layer }),
    value: (reference) => serverValue(reference, session),
  };
  const compiled = await source.compile(current, (layer) =>
    compileSql(layer, { ...select, limit: select.limit ?? limit }, { now: Date.now(), timezone, server }),
  );
  const deadline = timeoutMs > 0 ? AbortSignal.timeout(timeoutMs) : undefined;
  const { columns, rows, warnings, rollups } = await source
    .run((trino) => answerSql(trino, compiled), deadline ? AbortSignal.any([signal, deadline]) : signal)
    .catch((error: unknown) => {
      if (!deadline?.aborted) throw error;
      throw new WireError(
        'timed-out',
        `The query took more than ${timeoutMs} ms.`,
        'Raise max_execution_time.',
      );
    });
  session.last = { warnings, rollups };
  const shown = columns.map(({ name, type }) => ({ name, type: shownType(type) }));
  const losesZone = columns.map(({ type }, index) => type !== shown[index]?.type);
  const wallClock = (value: Value, index: number): Value =>
    losesZone[index] && typeof value === 'string' ? value.replace(/ \S+$/, '') : value;
  return { columns: shown, rows: rows.map((row) => row.map(wallClock)), warnings };
}

/** Clients ask for variables and plain values as they connect, which must work with no plan and no cluster. */
function selectKnown(
  { items, from, where, having, limit, offset }: Select,
  session: Session,
): Result | undefined {
  if (from.length > 0 || where || having) return undefined;
  const row = items.map(({ expression }) => knownValue(expression, session));
  if (!row.every((value) => value !== undefined)) return undefined;
  const columns = items.map(({ expression, alias }, index) => ({
    name: alias ?? expression.text,
    type: constantType(row[index] ?? null),
  }));
  return { columns, rows: limit === 0 || offset > 0 ? [] : [row] };
}

function knownValue(expression: Expression, session: Session): Scalar | undefined {
  if (expression.kind === 'variable' || expression.kind === 'call') return serverValue(expression, session);
  if (expression.kind !== 'literal' || expression.prefix) return undefined;
  return expression.type === 'number' && !/^-?\d+$/.test(expression.value)
    ? undefined
    : evaluate(expression, () => undefined);
}

function serverValue(
  reference: Expression<'variable' | 'call'>,
  { id, user, database, settings }: Session,
): Scalar | undefined {
  if (reference.kind === 'variable') return readVariable(settings, reference.name);
  const values = {
    DATABASE: database,
    SCHEMA: database,
    USER: user,
    CURRENT_USER: user,
    SESSION_USER: user,
    CURRENT_ROLE: 'NONE',
  };
  const functions = new Map(
    Object.entries({ ...values, VERSION: SERVER_VERSION, CONNECTION_ID: BigInt(id) }),
  );
  return reference.args.length === 0 ? functions.get(reference.name) : undefined;
}

function constantType(value: Scalar): string {
  if (typeof value !== 'bigint') return 'varchar';
  return BigInt.asIntN(64, value) === value ? 'bigint' : `decimal(${String(value).length},0)`;
}
