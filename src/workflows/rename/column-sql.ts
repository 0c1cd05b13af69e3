import type { Place } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { type Token, type Tokens, tokenize } from '../../core/sql/lexer.ts';
import type { Field } from '../../core/sql/lineage/fields.ts';
import { resolveQuery, type Tables } from '../../core/sql/lineage/query-lineage.ts';
import { type Observer, Unresolvable } from '../../core/sql/lineage/scope.ts';
import { outputName, queryOf } from '../../core/sql/select-scope.ts';
import { type SyntaxNode, tokensIn } from '../../core/sql/syntax.ts';
import { isName, nameOf } from '../../core/sql/tokens.ts';
import { cannotRename, type Edit, type FileEdit, nameEdit, offsetAt, type Sources } from './edits.ts';

export interface ColumnRenaming {
  readonly from: string;
  readonly to: string;
  /** The keys of the tables whose column it is. */
  readonly owners: ReadonlySet<string>;
  /** As they are before the rename. */
  readonly tables: Tables;
  /** A project in another dialect has its own name for the default catalog. */
  localKey(key: string): string;
}

/** What becomes of the query's own column of that name. With `follow`, it is renamed if what it selects is. */
export type OutputPolicy = 'rename' | 'keep' | 'follow';

interface QueryEdits {
  /** One for every column of that name, whether it changes or stays. */
  readonly edits: readonly FileEdit[];
  readonly renamesOutput: boolean;
  readonly renamedCtes: readonly string[];
}

export const BY_HAND = 'Change the name there by hand, or write that part as plain SQL, and try again.';

/** `tokens` are rendered, and their places lie in `sources`. */
export function queryEdits(
  tokens: Tokens,
  renaming: ColumnRenaming,
  policy: OutputPolicy,
  sources: Sources,
  bindings: Readonly<Record<string, SqlTemplate>> = {},
): QueryEdits {
  const { from, to, owners, tables, localKey } = renaming;
  const place = tokens[0]?.place;
  const query = queryOf(tokens);
  if (!query) throw cannotRename("ldk cannot parse this query as Trino's SQL.", place, BY_HAND);
  const outputOf = (observer?: Observer): Field | undefined => {
    const { fields } = resolveQuery(query, tables, { mentions: [], opaque: new Set(), observer });
    return (
      fields.find(({ name }) => name === from) ?? fields.find((field) => field.isOpen && isRenamed(field))
    );
  };
  const renamedItems = new Set<Field['namedBy']>();
  const isRenamed = ({ namedBy }: Field): boolean =>
    typeof namedBy === 'string' ? owners.has(localKey(namedBy)) : renamedItems.has(namedBy);
  const isIt = (token: Token | undefined): boolean => !!token && isName(token) && nameOf(token) === from;
  /** What each token of that name becomes, and the alias that it then needs. */
  const names = new Map<Token, { name: string; alias?: string | undefined }>();
  const renamedCtes: string[] = [];
  try {
    const outputItem = outputOf()?.namedBy;
    const output = outputOf({
      name(at, index, fields) {
        if (!fields.some(({ name }) => name === from)) return;
        const token = tokens.find(
          (each, position) => tokens[position - index * 2]?.place === at && isIt(each),
        );
        const isHit = fields.some(isRenamed);
        if (token && (!isHit || fields.every(isRenamed))) names.set(token, { name: isHit ? to : from });
        else if (isHit) throw unclearName(from, !token, at);
      },
      item(item) {
        if (outputName(item) !== from) return;
        const token = tokensIn(item).at(-1) as Token;
        const selected = isAliased(item) ? undefined : (names.get(token)?.name ?? from);
        const name =
          item !== outputItem || policy === 'follow' ? (selected ?? from) : policy === 'rename' ? to : from;
        if (name === to) renamedItems.add(item);
        names.set(
          token,
          selected ? { name: selected, alias: selected === name ? undefined : name } : { name },
        );
      },
      cte(name, fields) {
        if (fields.some((field) => (field.isOpen || field.name === from) && isRenamed(field)))
          renamedCtes.push(name);
      },
    });
    const edits = [...names].flatMap(([token, { name, alias }]) => {
      const at = writtenAt(token, sources, alias ? {} : bindings);
      if (!at && (alias || name !== from))
        throw cannotRename(`A macro writes ${from} here.`, token.place, BY_HAND);
      if (!at) return [];
      const edit = nameEdit(token, at.start, name);
      const text = name === from ? token.text : edit.text;
      return { ...edit, file: at.file, text: alias ? `${text} AS ${alias}` : text };
    });
    return { edits, renamesOutput: output !== undefined && isRenamed(output), renamedCtes };
  } catch (error) {
    throw error instanceof Unresolvable ? cannotRename(error.message, place, BY_HAND) : error;
  }
}

/** A token that an audit's argument gave has the place of `@argument`, and is written where the audit is used. */
function writtenAt(
  token: Token,
  sources: Sources,
  bindings: Readonly<Record<string, SqlTemplate>>,
): { file: string; start: number } | undefined {
  const { file, text } = sources(token.place.file);
  const start = offsetAt(text, token.place);
  if (text.startsWith(token.text, start)) return { file, start };
  const argument = bindings[/^@\{?(\w+)/.exec(text.slice(start))?.[1]?.toLowerCase() ?? ''];
  const given = argument && tokenize(argument).find((each) => each.text === token.text);
  return given && writtenAt(given, sources, {});
}

function isAliased({ children }: SyntaxNode): boolean {
  return children.length > 1;
}

function unclearName(column: string, isJoin: boolean, place: Place): Error {
  return isJoin
    ? cannotRename(
        `This join needs ${column} to have one name on both sides.`,
        place,
        'Write it with ON, and try again.',
      )
    : cannotRename(
        `More than one table here may have ${column}.`,
        place,
        'Write it as table.column, and try again.',
      );
}

/** For SQL about one table, such as a filter: each name that is no function's, argument's or other table's. */
export function bareNameEdits(
  tokens: Tokens,
  { from, to }: ColumnRenaming,
  qualifiers: readonly string[] = [],
): Edit[] {
  return tokens.flatMap((token, index) => {
    const [qualifier, dot, next] = [tokens[index - 2], tokens[index - 1], tokens[index + 1]];
    const isOwn = dot?.key !== '.' || (qualifier !== undefined && qualifiers.includes(nameOf(qualifier)));
    const isColumn =
      isName(token) && nameOf(token) === from && isOwn && !['(', ':=', '.'].includes(next?.key ?? '');
    return isColumn ? nameEdit(token, token.offset, to) : [];
  });
}
