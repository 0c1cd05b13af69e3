import { type Place, UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Config } from '../config/config.ts';
import { asTableKeys } from '../models/header/names.ts';
import { optional, readProperties, refuseOtherDialects, required } from '../models/header/properties.ts';
import { readSchedule } from '../models/header/schedule.ts';
import { asAssignments, asFlag, asList, asTemplate, asText, type Value } from '../models/header/value.ts';
import { headerContext, NO_LOCALS } from '../models/loading.ts';
import type { Schedule } from '../models/model.ts';
import { isDefinition, isHeader, isQuery, readStatements, type Statement } from '../models/sql-file.ts';

/** `AUDIT (...);`, any `@DEF`s, then the query. */
export interface AuditBlock {
  readonly header: Statement;
  readonly definitions: readonly SqlTemplate[];
  readonly query: SqlTemplate;
}

export interface AuditDefinition {
  readonly name: string;
  readonly place: Required<Place>;
  readonly blocking: boolean;
  readonly skip: boolean;
  readonly standalone: boolean;
  readonly schedule: Schedule | undefined;
  readonly defaults: Readonly<Record<string, SqlTemplate>>;
  readonly dependsOn: readonly string[];
  readonly definitions: readonly SqlTemplate[];
  readonly query: SqlTemplate;
}

const SCHEDULE_KEYS = ['cron', 'cron_tz', 'start', 'end', 'interval_unit'];
const VOCABULARY = {
  known: [
    ...['name', 'dialect', 'defaults', 'skip', 'blocking', 'standalone', 'depends_on', ...SCHEDULE_KEYS],
    ...['description', 'owner', 'tags', 'terms', 'stamp', 'project', 'formatting'],
  ],
};

export function readAuditFile(file: string, config: Config): AuditDefinition[] {
  const rest = readStatements(config.root, file).reverse();
  const audits: AuditDefinition[] = [];
  for (let statement = rest.pop(); statement; statement = rest.pop()) {
    if (!isHeader(statement, 'AUDIT')) {
      throw new UserError('This statement belongs to no audit.', {
        code: 'audit',
        place: statement.first.place,
        fix: 'Put AUDIT (name …); before each query.',
      });
    }
    audits.push(readAudit(takeAuditBlock(statement, rest), config));
  }
  return audits;
}

/** Takes the statements that belong to `header` from the end of `rest`. */
export function takeAuditBlock(header: Statement, rest: Statement[]): AuditBlock {
  const definitions: SqlTemplate[] = [];
  let statement = rest.pop();
  for (; statement && isDefinition(statement); statement = rest.pop()) definitions.push(statement.template);
  if (statement && (isQuery(statement) || statement.first.kind === 'macro')) {
    return { header, definitions, query: statement.template };
  }
  throw new UserError('This audit has no query.', {
    code: 'audit',
    place: header.first.place,
    fix: 'Follow AUDIT (…); with a SELECT of the rows that are wrong.',
  });
}

export function readAudit({ header, definitions, query }: AuditBlock, config: Config): AuditDefinition {
  const { place } = header.first;
  const context = headerContext([header.tokens], NO_LOCALS, config);
  const list = { key: 'AUDIT', place, tokens: header.tokens.slice(1), context };
  const properties = readProperties(asList(list), VOCABULARY);
  optional(properties, 'dialect', refuseOtherDialects);
  const standalone = optional(properties, 'standalone', asFlag) ?? false;
  const blocking = optional(properties, 'blocking', asFlag) ?? !standalone;
  if (standalone && blocking) {
    throw new UserError('A standalone audit cannot block.', {
      code: 'audit',
      place: properties.get('blocking')?.place,
      fix: 'Remove blocking, or attach the audit to a model instead.',
    });
  }
  const [timing] = SCHEDULE_KEYS.flatMap((key) => properties.get(key) ?? []);
  if (timing && !standalone) {
    throw new UserError(`An audit runs with its model, so ${timing.key} would have no effect.`, {
      code: 'audit',
      place: timing.place,
      fix: `Remove ${timing.key}, or add standalone true.`,
    });
  }
  return {
    name: asText(required(properties, 'name', list)).toLowerCase(),
    place,
    blocking,
    standalone,
    schedule: timing && readSchedule(properties),
    skip: optional(properties, 'skip', asFlag) ?? false,
    defaults: toTemplates(optional(properties, 'defaults', asAssignments) ?? []),
    dependsOn: optional(properties, 'depends_on', (value) => asTableKeys(value, config.catalog)) ?? [],
    definitions,
    query,
  };
}

export function toTemplates(values: Iterable<readonly [string, Value]>): Record<string, SqlTemplate> {
  return Object.fromEntries([...values].map(([name, value]) => [name, asTemplate(value)]));
}
