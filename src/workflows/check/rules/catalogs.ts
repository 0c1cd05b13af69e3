import { randomBytes } from 'node:crypto';
import { isWritable } from '../../../cluster/render/catalogs.ts';
import { mapAtOnce } from '../../../core/at-once.ts';
import { asUserError, type Place, UserError } from '../../../core/errors.ts';
import { type Column, quoteSchema, quoteTable } from '../../../core/sql/names.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import { icebergType } from '../../../core/sql/types.ts';
import { count, didYouMean } from '../../../core/words.ts';
import { requireViews } from '../../../engine/apply/view-support.ts';
import { hasRemoteGateway } from '../../../project/config/gateway.ts';
import { type Fault, fail, warn } from '../../../project/fault.ts';
import { csvFixturePath, fixtureKeys } from '../../../project/fixtures.ts';
import { type ExternalModel, OWN_SCHEMA_PREFIX } from '../../../project/models/model.ts';
import { attempt } from '../../../project/problems.ts';
import { type MissingSource, usageText } from '../../missing-sources/missing-sources.ts';
import { absentSources } from '../absent-sources.ts';
import type { Facts } from '../facts.ts';
import { sourceTables } from '../mentions.ts';
import { type Rule, Skip, verdict } from '../rule.ts';

const AT_ONCE = 4;
const ASK_FOR_ACCESS = "Correct the name, or ask the cluster's operators for access to it.";

export const catalogSchemas: Rule = {
  name: 'catalog-schemas',
  finds: 'A catalog that cannot list its schemas.',
  manual: 'F7 O8',
  async check(facts) {
    const { cluster, status, settings, gateway } = facts;
    const ask = await cluster();
    const catalogs = gateway ? await catalogsInUse(facts) : ((await status()).catalogs ?? []);
    const faults = await faultsAmong(catalogs, async (name) => {
      const place = gateway
        ? undefined
        : settings().catalogs.find(({ catalog }) => catalog.name === name)?.place;
      const fix = gateway
        ? ASK_FOR_ACCESS
        : 'Correct its settings and credentials, or start the service behind it.';
      return failureOf(
        ask(`SHOW SCHEMAS FROM ${quoteIdentifier(name)}`),
        `The catalog ${name} does not list its schemas`,
        place,
        fix,
      );
    });
    return verdict(faults, `Each catalog lists its schemas: ${catalogs.join(', ')}.`);
  },
};

/** A team's cluster has many catalogs that are none of this project's business. */
async function catalogsInUse({ config, sources }: Facts): Promise<string[]> {
  const { project, mentions, modelKeys } = await sources();
  const tables = [...project.models, ...sourceTables(mentions, modelKeys)];
  return [...new Set([config().catalog, ...tables.map(({ name }) => name.catalog)])];
}

export const sourceRows: Rule = {
  name: 'source-rows',
  finds:
    'A source table that gives an error, or, even with no cluster, lacks a fixture. An empty one is a warning.',
  manual: 'F4 F7 O8',
  async check(facts) {
    const { root, cluster, sources, gateway } = facts;
    // With no fixture at all, the sources may live only in production.
    const hasFixtures = fixtureKeys(root).size > 0;
    const absent = facts.live || hasFixtures ? await absentSources(facts) : [];
    const ask = await cluster().catch((error: unknown) => {
      if (absent.length === 0) throw error;
    });
    if (!ask) {
      const fault = hasFixtures || !hasRemoteGateway(facts.config().yaml) ? fail : warn;
      return verdict(
        absent.map((source) => absenceFault(source, fault)),
        '',
      );
    }
    const { mentions, modelKeys } = await sources();
    const tables = sourceTables(mentions, modelKeys);
    if (tables.length === 0) throw new Skip('The models read no source table.');
    const faults = await faultsAmong(tables, async ({ key, name, place }) => {
      const missing = absent.find((source) => source.key === key);
      if (missing) return [absenceFault(missing, fail)];
      const fixture = csvFixturePath(name);
      const result = await ask(`SELECT 1 FROM ${quoteTable(name)} LIMIT 1`).catch(asUserError);
      if (result instanceof UserError) {
        const fix = gateway
          ? ASK_FOR_ACCESS
          : fixtureKeys(root).has(key)
            ? 'Run `ldk up`, which loads its fixture.'
            : "Correct the name or the catalog's settings.";
        return [fail(`${key} cannot be read: ${result.message}`, place, fix)];
      }
      if (result.rows.length > 0) return [];
      return [
        warn(
          `${key} has no rows, so a run here proves little.`,
          place,
          gateway ? 'Check that it is the right table.' : `Give it some, such as in ${fixture}.`,
        ),
      ];
    });
    return verdict(faults, `A row was read from ${count(tables.length, 'source table')}.`);
  },
};

function absenceFault(source: MissingSource, fault: typeof fail): Fault {
  const { key, name, place, hint } = source;
  return fault(
    `${key} is no model and has no fixture. ${usageText(source)}`,
    place,
    `${hint}Correct the name, or add ${csvFixturePath(name)}: \`ldk check --stub-sources\` writes an empty one.`,
  );
}

export const catalogWrite: Rule = {
  name: 'catalog-write',
  finds: "A models' catalog that refuses a trial table, in a temporary schema `ldk_check_…`.",
  manual: 'S4',
  async check({ cluster, config, settings, gateway, mayWrite }) {
    const ask = await cluster();
    if (gateway && !mayWrite)
      throw new Skip("It would write on the gateway's cluster.", { fix: 'Add --yes.' });
    const { catalog, gatewayYaml } = config();
    const defined = gateway
      ? undefined
      : settings().catalogs.find((setting) => setting.catalog.name === catalog);
    if (defined && !isWritable(defined.catalog))
      throw new Skip(`${catalog} is read-only, so nothing is written to it.`);
    // A team may grant ldk only the schemas that hold its tables, which start with ldk__.
    const schema = `${gateway ? OWN_SCHEMA_PREFIX : 'ldk_'}check_${randomBytes(6).toString('hex')}`;
    const name = { catalog, schema, table: 'probe' };
    const place = defined?.place ?? gatewayYaml.at('connection', 'catalog').place;
    if (gateway) await requireViews(ask, catalog, place);
    const write = async (): Promise<void> => {
      await ask(`CREATE SCHEMA ${quoteSchema(name)}`, 'cleanUp');
      try {
        await ask(`CREATE TABLE ${quoteTable(name)} AS SELECT 1 AS one`, 'cleanUp');
      } finally {
        await ask(`DROP TABLE IF EXISTS ${quoteTable(name)}`, 'cleanUp');
        await ask(`DROP SCHEMA ${quoteSchema(name)}`, 'cleanUp');
      }
    };
    const fix = `Models land there: ${gateway ? 'get this user the right to create schemas and tables in it' : 'give it the right to write, and run `ldk up`'}.`;
    const faults = await failureOf(write(), `A table cannot be written to ${catalog}`, place, fix);
    return verdict(faults, `A table was written to ${catalog}, and dropped.`);
  },
};

export const externalColumns: Rule = {
  name: 'external-columns',
  finds: 'A declared table or column that does not exist. Another type is a warning.',
  manual: 'B4',
  async check({ cluster, sources }) {
    const ask = await cluster();
    const { project, mentions } = await sources();
    const declared = project.externalModels.filter(({ columns }) => columns.length > 0);
    if (declared.length === 0) throw new Skip('No external model declares its columns.');
    const faults = await faultsAmong(declared, async (external) => {
      const real = await ask(`SELECT * FROM ${quoteTable(external.name)} LIMIT 0`).catch(asUserError);
      if (!(real instanceof UserError)) return columnFaults(external, real.columns);
      const fault = mentions.some(({ key }) => key === external.key) ? fail : warn;
      return [
        fault(
          `${external.key} is declared, and cannot be read: ${real.message}`,
          external.place,
          'Correct its name, or remove it.',
        ),
      ];
    });
    return verdict(faults, `The declared columns of ${count(declared.length, 'table')} are the real ones.`);
  },
};

function columnFaults({ key, place, columns }: ExternalModel, real: readonly Column[]): Fault[] {
  const types = new Map(real.map(({ name, type }) => [name.toLowerCase(), type]));
  return columns.flatMap(({ name, type }) => {
    const found = types.get(name);
    if (!found)
      return [
        fail(
          `${key} has no column ${name}.`,
          place,
          `${didYouMean(name, types.keys())}Correct or remove it.`,
        ),
      ];
    // A fixture holds a declared type in the form that Iceberg stores.
    if (attempt([], () => icebergType(type) === icebergType(found)) ?? type === found) return [];
    return [warn(`${key}.${name} is declared ${type}, and is ${found}.`, place, `Declare it as ${found}.`)];
  });
}

async function failureOf(
  work: Promise<unknown>,
  what: string,
  place: Place | undefined,
  fix: string,
): Promise<Fault[]> {
  const result = await work.catch(asUserError);
  return result instanceof UserError ? [fail(`${what}: ${result.message}`, place, fix)] : [];
}

/** A few at a time, and in the order of `items`. */
async function faultsAmong<T>(items: readonly T[], examine: (item: T) => Promise<Fault[]>): Promise<Fault[]> {
  return (await mapAtOnce(items, AT_ONCE, examine)).flat();
}
