import { UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { renderSql, variablesUsed } from '../../core/sql/render.ts';
import { didYouMean } from '../../core/words.ts';
import type { Config } from '../config/config.ts';
import { asAssignments, asCall, asFlag, asList, type Value } from '../models/header/value.ts';
import { SAMPLE_MOMENT, scopeFor, tablesIn } from '../models/loading.ts';
import type { AuditQuery, AuditUse, StandaloneAudit } from '../models/model.ts';
import { macroContext } from '../models/scope.ts';
import { type AuditDefinition, toTemplates } from './file.ts';

type Bindings = Readonly<Record<string, SqlTemplate>>;

/** The table that audits are attached to, and what it can see. */
export interface AuditTarget {
  readonly name: TableName;
  readonly bindings: Bindings;
  readonly config: Config;
  findAudit(name: string): AuditDefinition | undefined;
}

const NON_BLOCKING = /_non_blocking$/;

/** `(not_null(columns := id), my_audit)`. Audits with `skip true` are left out. */
export function asAuditUses(value: Value, target: AuditTarget): AuditUse[] {
  return asList(value).flatMap((item) => {
    const { name: written, rest } = asCall(item);
    const name = target.findAudit(written) ? written : written.replace(NON_BLOCKING, '');
    const given = asAssignments(rest);
    const override = given.get('blocking');
    given.delete('blocking');
    const definition = target.findAudit(name);
    const blocking = override ? asFlag(override) : name === written && (definition?.blocking ?? true);
    const use = { name, place: item.place, blocking, arguments: toTemplates(given) };
    return definition ? attachCustom(use, definition, target) : [use];
  });
}

function attachCustom(use: AuditUse, definition: AuditDefinition, target: AuditTarget): AuditUse[] {
  if (definition.standalone) {
    throw new UserError(`${use.name} is a standalone audit, so it cannot be attached to a model.`, {
      code: 'audit',
      place: use.place,
      fix: 'Remove it here, or remove standalone from the audit.',
    });
  }
  if (definition.skip) return [];
  refuseMisspeltArgument(use, definition);
  const given = { ...definition.defaults, ...use.arguments };
  try {
    return [{ ...use, arguments: given, custom: auditQuery(definition, given, target) }];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const attached = `${use.name} is attached at ${use.place.file}:${use.place.line}, where its arguments are given.`;
    throw new UserError(error.message, { ...error, details: [...error.details, attached] });
  }
}

/** The audit would run with its default, and never read the value that was meant for it. */
function refuseMisspeltArgument(use: AuditUse, { query, definitions, defaults }: AuditDefinition): void {
  const templates = [query, ...definitions, ...Object.values({ ...defaults, ...use.arguments })];
  const used = new Set(templates.flatMap(variablesUsed));
  const notGiven = Object.keys(defaults).filter((name) => !Object.hasOwn(use.arguments, name));
  for (const [name, { place }] of Object.entries(use.arguments)) {
    const suggestion = used.has(name) || Object.hasOwn(defaults, name) ? '' : didYouMean(name, notGiven);
    if (!suggestion) continue;
    throw new UserError(`The audit ${use.name} has no argument ${name}.`, {
      code: 'audit',
      place,
      fix: `${suggestion}Correct or remove it.`,
    });
  }
}

export function standaloneAudit(definition: AuditDefinition, config: Config): StandaloneAudit {
  const { name, place, defaults, dependsOn, schedule } = definition;
  const query = auditQuery(definition, defaults, { bindings: {}, config });
  return {
    ...query,
    name,
    place,
    schedule,
    arguments: defaults,
    reads: [...new Set([...query.reads, ...dependsOn])].sort(),
  };
}

function auditQuery(
  { query, definitions }: AuditDefinition,
  given: Bindings,
  { name, bindings, config }: Pick<AuditTarget, 'bindings' | 'config'> & { readonly name?: TableName },
): AuditQuery {
  const scope = scopeFor([query, ...Object.values(given)], { definitions, bindings }, config);
  const moment = { ...SAMPLE_MOMENT, stage: 'auditing' as const, thisModel: name };
  const context = macroContext({ ...scope, bindings: { ...bindings, ...given } }, config, moment);
  const reads = tablesIn([renderSql(query, context)], config);
  return { query, scope, reads: reads.filter((key) => !name || key !== tableKey(name)) };
}
