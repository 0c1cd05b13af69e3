import { type Place, UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { isName, nameOf } from '../../core/sql/tokens.ts';
import { didYouMean } from '../../core/words.ts';
import type { Properties } from './header/properties.ts';
import type { Model } from './model.ts';

interface NamedColumn {
  readonly option: string;
  readonly column: string;
  readonly place: Place | undefined;
}

/** Refuses properties that are each valid, and wrong together. */
export function checkModel(model: Model, properties: Properties): void {
  checkQuery(model);
  if (model.kind.name === 'INCREMENTAL_BY_PARTITION') checkPartitionKey(model, properties);
  if (model.columns) checkDeclaredColumns(model, properties);
}

/** Vulcan projects often restate a seed's columns as `SELECT … FROM SEED()`. No engine runs that query. */
export function checkSeedQuery(query: SqlTemplate): void {
  const keys = tokenize(query).map(({ key }) => key);
  const from = keys.indexOf('FROM');
  if (from < 0 || ['SEED ( )', '@THIS_MODEL'].includes(keys.slice(from + 1).join(' '))) return;
  throw new UserError('A SEED model takes its rows from its file, so this query would never run.', {
    code: 'model',
    place: query.place,
    fix: 'Remove the query, or move it to a model that reads the seed.',
  });
}

function checkQuery({ kind, query, place, preStatements, readsItself, key }: Model): void {
  if (kind.name !== 'SEED' && !query) {
    throw new UserError('This model has no query.', {
      code: 'model',
      place: preStatements.findLast((statement) => statement.place.file === place.file)?.place ?? place,
      fix: 'Follow MODEL (…); with a query that starts with SELECT or WITH.',
    });
  }
  if (readsItself && (kind.name === 'VIEW' || kind.name === 'EMBEDDED')) {
    throw new UserError(`${key} reads itself, which a model of kind ${kind.name} cannot do.`, {
      code: 'model',
      place: query?.place,
      fix: 'Give the model a name other than that of its source, or an incremental kind.',
    });
  }
}

function checkPartitionKey({ partitionedBy, place }: Model, properties: Properties): void {
  if (partitionedBy.length === 0) {
    throw new UserError('INCREMENTAL_BY_PARTITION needs partitioned_by.', {
      code: 'model',
      place,
      fix: 'Add partitioned_by (column) to MODEL (…).',
    });
  }
  if (partitionedBy.some(({ transform }) => transform === 'bucket')) {
    throw new UserError('INCREMENTAL_BY_PARTITION cannot replace a bucket, which holds unrelated keys.', {
      code: 'model',
      place: properties.get('partitioned_by')?.place,
      fix: 'Partition by the column itself, or use INCREMENTAL_BY_UNIQUE_KEY.',
    });
  }
}

function checkDeclaredColumns(model: Model, properties: Properties): void {
  const { kind, columns = [] } = model;
  const added = 'validFrom' in kind ? [kind.validFrom, kind.validTo] : [];
  const declared = new Set([...columns.map(({ name }) => name), ...added]);
  const missing = namedColumns(model, properties).find(({ column }) => !declared.has(column));
  if (!missing) return;
  throw new UserError(`${missing.option} names ${missing.column}, which is not in the model's columns.`, {
    code: 'model',
    place: missing.place,
    fix: `${didYouMean(missing.column, declared)}Correct the name, or add it to columns (…).`,
  });
}

function namedColumns({ kind, partitionedBy }: Model, properties: Properties): NamedColumn[] {
  const inKind = (option: string, column: string | undefined): NamedColumn[] =>
    column === undefined ? [] : [{ option, column, place: properties.get('kind')?.place }];
  const partitionPlace = properties.get('partitioned_by')?.place;
  return [
    ...inKind('time_column', 'timeColumn' in kind ? kind.timeColumn : undefined),
    ...inKind('updated_at_name', 'validFrom' in kind ? kind.updatedAt : undefined),
    ...plainColumns('unique_key', 'uniqueKey' in kind ? kind.uniqueKey : []),
    ...plainColumns('The kind', 'validFrom' in kind && typeof kind.watched === 'object' ? kind.watched : []),
    ...partitionedBy.map(({ column }) => ({ option: 'partitioned_by', column, place: partitionPlace })),
  ];
}

/** Expressions are left for Trino to judge. */
function plainColumns(option: string, templates: readonly SqlTemplate[]): NamedColumn[] {
  return templates.flatMap((template) => {
    const [token, extra] = tokenize(template);
    return token && !extra && isName(token) ? [{ option, column: nameOf(token), place: template.place }] : [];
  });
}
