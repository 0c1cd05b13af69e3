import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { mapAtOnce } from '../../core/at-once.ts';
import { type Place, UserError } from '../../core/errors.ts';
import { quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { isQueryError, QueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { distinctGrants, grantText } from '../../project/models/header/grants.ts';
import type { Grant } from '../../project/models/model.ts';
import { grantsOfModel, grantsOfRelease, type WantedGrants, wantedGrants } from '../plan/grants.ts';
import type { PreparedPlan } from '../prepare/prepare.ts';
import type { Environment } from '../state/records.ts';
import { put, remove } from '../state/state-store.ts';
import type { Writer } from '../writer.ts';

// Grants are applied on a gateway only: the local cluster has none of the team's users and roles.

/**
 * Refuses a catalog that has no grants, before anything is built. Nothing but an attempt tells, so it revokes from a
 * user who does not exist, on a table that every catalog has.
 */
export async function requireGrants(
  { trino }: Writer,
  { models, release, request }: PreparedPlan,
): Promise<void> {
  const wanted = models.flatMap(({ definition: { model } }) => {
    const deployment = release[model.key];
    return deployment ? grantsOfModel(model, deployment, request.environment) : [];
  });
  const places = new Map(wanted.toReversed().map(({ name, model }) => [name.catalog, model.place]));
  for (const [catalog, place] of places) {
    const table = quoteTable({ catalog, schema: 'information_schema', table: 'tables' });
    await trino
      .query(`REVOKE SELECT ON ${table} FROM USER ldk_probe_${randomBytes(6).toString('hex')}`)
      .catch((error: unknown) => {
        if (isQueryError(error, 'NOT_SUPPORTED')) throw noGrants(catalog, error, place);
        if (!(error instanceof QueryError)) throw error;
      });
  }
}

/** Brings the environment's grants in line with its release, and takes back those that no environment asks for. */
export async function applyGrants(writer: Writer, { name, release }: Environment): Promise<void> {
  if (!writer.remote) return;
  const { state } = writer.ledger;
  const wanted = wantedGrants(state);
  const names = [...grantsOfRelease(name, release, state), ...state.grants.values()].map((each) => each.name);
  const outdated = [...new Map(names.map((each) => [tableKey(each), each]))].filter(([key]) => {
    const granted = state.grants.get(key);
    return granted
      ? !granted.applied || !isDeepStrictEqual(granted.applied, wanted.get(key)?.grants)
      : wanted.has(key);
  });
  await mapAtOnce(outdated, writer.config.concurrentTasks, ([key, each]) =>
    syncGrants(writer, each, wanted.get(key)),
  );
}

/** Some catalogs forget the grants on what is replaced. */
export async function restoreGrants(writer: Writer, name: TableName): Promise<void> {
  const { state } = writer.ledger;
  if (!writer.remote || !state.grants.has(tableKey(name))) return;
  await syncGrants(writer, name, wantedGrants(state).get(tableKey(name)));
}

/** State learns of a grant before Trino does, so that none which ldk made is ever forgotten. */
async function syncGrants(
  { trino, ledger }: Writer,
  name: TableName,
  wanted: WantedGrants | undefined,
): Promise<void> {
  const key = tableKey(name);
  const grants = wanted?.grants ?? [];
  const earlier = ledger.state.grants.get(key)?.own ?? [];
  const record = (own: readonly Grant[], applied?: readonly Grant[]): Promise<void> =>
    ledger.record([put('grants', key, { name, own, applied })]);
  const send = (verb: 'GRANT' | 'REVOKE', grant: Grant): Promise<unknown> =>
    trino.query(statement(verb, grant, name)).catch((error: unknown) => {
      if (verb === 'REVOKE' && isQueryError(error, 'TABLE_NOT_FOUND', 'ROLE_NOT_FOUND')) return;
      throw error instanceof QueryError ? refused(error, `${verb} ${grantText(grant)}`, name, wanted) : error;
    });
  const isWanted = (grant: Grant): boolean => grants.some((each) => isDeepStrictEqual(each, grant));
  await record(earlier);
  for (const grant of earlier) if (!isWanted(grant)) await send('REVOKE', grant);
  if (!wanted) return ledger.record([remove('grants', key)]);
  const held = await heldGrants(trino, name);
  let own = earlier.filter(isWanted);
  for (const grant of grants.filter((each) => !held.has(grantText(each)))) {
    const extended = distinctGrants([...own, grant]);
    await record(extended);
    await send('GRANT', grant).catch(async (error: unknown) => {
      // Who may not grant it may not revoke it either.
      if (error instanceof UserError && error.code === 'permission') await record(own);
      throw error;
    });
    own = extended;
  }
  await record(own, grants);
}

/** Those that Trino shows this user, by `grantText`. To grant one again does no harm. */
async function heldGrants(trino: Trino, name: TableName): Promise<Set<string>> {
  const { rows } = await trino.query(`SHOW GRANTS ON TABLE ${quoteTable(name)}`).catch((error: unknown) => {
    if (error instanceof QueryError) return { rows: [] };
    throw error;
  });
  return new Set(
    rows.map(([, , grantee, type, , , , privilege]) =>
      grantText({
        privilege: String(privilege),
        type: type === 'ROLE' ? 'ROLE' : 'USER',
        grantee: String(grantee).toLowerCase(),
      }),
    ),
  );
}

function statement(verb: 'GRANT' | 'REVOKE', { privilege, type, grantee }: Grant, name: TableName): string {
  const direction = verb === 'GRANT' ? 'TO' : 'FROM';
  return `${verb} ${privilege} ON ${quoteTable(name)} ${direction} ${type} ${quoteIdentifier(grantee)}`;
}

function refused(
  error: QueryError,
  what: string,
  name: TableName,
  wanted: WantedGrants | undefined,
): UserError {
  const place = wanted?.model.place ?? { file: 'config.yaml' };
  if (error.errorName === 'NOT_SUPPORTED') return noGrants(name.catalog, error, place);
  return new UserError(`Trino refused to ${what} on ${tableKey(name)}.`, {
    code: 'permission',
    place,
    details: [`Trino: ${error.message}`],
    fix: 'Correct the grants, or have the role made or the right given. Then run `ldk plan` again.',
  });
}

function noGrants(catalog: string, error: QueryError, place: Place): UserError {
  return new UserError(`The catalog ${catalog} does not support grants.`, {
    code: 'catalog-unsuitable',
    place,
    details: [`Trino: ${error.message}`],
    fix: "Remove the grants, and give access in the cluster's own rules. Or publish the views in a catalog that has grants, with environment_catalog_mapping.",
  });
}
