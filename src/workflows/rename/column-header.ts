import type { Tokens } from '../../core/sql/lexer.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import { splitAtCommas } from '../../core/sql/token-groups.ts';
import { nameOf } from '../../core/sql/tokens.ts';
import { bareNameEdits, type ColumnRenaming } from './column-sql.ts';
import { type Edit, nameEdit, type Source, tokensOfSource } from './edits.ts';

/** A string in these is a column's name. */
const NAME_COLUMNS = ['grain', 'grains', 'references', 'partitioned_by', 'clustered_by', 'profiles'];
/** Each item of these starts with a column's name. */
const BY_COLUMN = ['columns', 'column_descriptions', 'column_tags', 'column_terms'];
const HOLD_SQL = ['audits', 'assertions'];

/** In a model's file, all that speaks of its own columns apart from the query: its header and its statements. */
export function headerEdits(
  source: Source,
  queryStart: number | undefined,
  renaming: ColumnRenaming,
): Edit[] {
  return splitTokens(tokensOfSource(source)).flatMap((statement, index, all) => {
    const [first] = statement;
    if (first?.key === 'MODEL')
      return splitAtCommas(statement.slice(2, -1)).flatMap((item) => propertyEdits(item, renaming));
    const isAudit = [first, all[index - 1]?.[0]].some((token) => token?.key === 'AUDIT');
    return isAudit || first?.key === '@DEF' || first?.offset === queryStart
      ? []
      : bareNameEdits(statement, renaming, ['@this_model']);
  });
}

function propertyEdits([key, ...value]: Tokens, renaming: ColumnRenaming): Edit[] {
  const property = key ? nameOf(key) : '';
  const named = (tokens: Tokens): Edit[] =>
    tokens.flatMap((token) =>
      nameOf(token) === renaming.from ? nameEdit(token, token.offset, renaming.to) : [],
    );
  if (BY_COLUMN.includes(property))
    return named(splitAtCommas(value.slice(1, -1)).flatMap((item) => item[0] ?? []));
  if (property === 'kind') {
    return splitAtCommas(value.slice(2, -1)).flatMap(([option, ...given]) =>
      /^(?:unique_key|time_column|columns|\w+_name)$/i.test(option?.text ?? '')
        ? [...named(given.filter(({ kind }) => kind === 'string')), ...bareNameEdits(given, renaming)]
        : bareNameEdits(given, renaming, ['source', 'target']),
    );
  }
  if (HOLD_SQL.includes(property)) return bareNameEdits(value, renaming);
  return NAME_COLUMNS.includes(property)
    ? [...named(value.filter(({ kind }) => kind === 'string')), ...bareNameEdits(value, renaming)]
    : [];
}
