import { type Place, UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { isName, nameOf } from '../../core/sql/tokens.ts';
import { didYouMean } from '../../core/words.ts';
import type { Properties } from './header/properties.ts';
import { codeFor } from './header/value.ts';
import { isMaterialized, modelKind, rulesOf, seedOf } from './kinds/model-kinds.ts';
import type { Model } from './model.ts';

interface NamedColumn {
  readonly option: string;
  readonly column: string;
  readonly place: Place | undefined;
}

/** Refuses properties that are each valid, and wrong together. */
export function checkModel(model: Model, properties: Properties): void {
  checkQuery(model);
  modelKind(model.kind).check?.(model, properties);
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

function checkQuery({ kind, query, python, place, preStatements, readsItself, key }: Model): void {
  if (!seedOf(kind) && !query && !python) {
    throw new UserError('This model has no query.', {
      code: 'model',
      place: preStatements.findLast((statement) => statement.place.file === place.file)?.place ?? place,
      fix: 'Follow MODEL (…); with a query that starts with SELECT or WITH.',
    });
  }
  if (readsItself && !isMaterialized(kind)) {
    throw new UserError(`${key} reads itself, which a model of kind ${kind.name} cannot do.`, {
      code: 'model',
      place: query?.place,
      fix: 'Give the model a name other than that of its source, or an incremental kind.',
    });
  }
}

function checkDeclaredColumns(model: Model, properties: Properties): void {
  const { kind, columns = [] } = model;
  const { added = [] } = rulesOf(kind).columns;
  const declared = new Set([...columns, ...added].map(({ name }) => name));
  const missing = namedColumns(model, properties).find(({ column }) => !declared.has(column));
  if (!missing) return;
  throw new UserError(`${missing.option} names ${missing.column}, which is not in the model's columns.`, {
    code: codeFor(missing.option),
    place: missing.place,
    fix: `${didYouMean(missing.column, declared)}Correct the name, or add it to columns (…).`,
  });
}

function namedColumns({ kind, partitionedBy }: Model, properties: Properties): NamedColumn[] {
  const { named = {}, expressions = {} } = rulesOf(kind).columns;
  const partitionPlace = properties.get('partitioned_by')?.place;
  return [
    ...Object.entries(named).map(([option, column]) => ({
      option,
      column,
      place: properties.get('kind')?.place,
    })),
    ...Object.entries(expressions).flatMap(([option, templates]) => plainColumns(option, templates)),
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
