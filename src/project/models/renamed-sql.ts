import { UserError } from '../../core/errors.ts';
import { type Token, type Tokens, tokensOf } from '../../core/sql/lexer.ts';
import { tableKey } from '../../core/sql/names.ts';
import { canonicalText, toSql } from '../../core/sql/print.ts';
import { type Block, findReferences } from '../../core/sql/references.ts';
import { renderStatements } from '../../core/sql/render.ts';
import { tableMentions } from '../../core/sql/table-mentions.ts';
import { nest } from '../../core/sql/token-groups.ts';
import type { Config } from '../config/config.ts';
import type { Model } from './model.ts';
import { sampleContext, sampleQuery } from './reads.ts';

/** A model's SQL in a form that only its meaning decides, apart from the names of tables. */
export interface RenamedSql {
  readonly query: string;
  readonly statements: readonly string[];
}

/** With every table written as the key that `rename` gives for its own. Undefined if it cannot be rendered any more. */
export function renamedSql(
  model: Model,
  rename: (key: string) => string,
  config: Config,
): RenamedSql | undefined {
  const print = (original: Tokens): string => {
    // Replacements go by identity, and a macro may have used one token twice.
    const tokens = original.map((token) => ({ ...token }));
    const replacements = tableMentions(tokens, config.catalog).flatMap(({ name, tokens: written }) =>
      written.map((token, index) => [token, index === 0 ? rename(tableKey(name)) : ''] as const),
    );
    const aliases = model.query?.foreign ? withoutAliases(tokens) : [];
    return canonicalText(tokensOf(toSql(tokens, new Map([...replacements, ...aliases])).text));
  };
  try {
    const statements = (['creating', 'evaluating'] as const).flatMap((stage) =>
      [model.preStatements, model.postStatements].map((templates) =>
        templates
          .flatMap((each) => renderStatements(each, sampleContext(model, config, stage)).map(print))
          .join(';'),
      ),
    );
    return { query: print(sampleQuery(model, config)), statements };
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** SQLMesh gives each table its own name as an alias. So aliases go, and a column names its relation by position. */
function withoutAliases(tokens: Tokens): (readonly [Token, string])[] {
  const { tables, columns } = findReferences(nest(tokens));
  const aliases = tables.flatMap(({ tokens: written }) => {
    const next = tokens.indexOf(written.at(-1) as Token) + 1;
    return tokens[next]?.key === 'AS' && tokens[next + 1]?.kind === 'quoted'
      ? tokens.slice(next, next + 2)
      : [];
  });
  const qualifiers = columns.flatMap(({ parts: [name = ''], tokens: [first], block }) => {
    const position = positionOf(name, block);
    return first && position ? [[first, position] as const] : [];
  });
  return [...aliases.map((token) => [token, ''] as const), ...qualifiers];
}

function positionOf(name: string, block: Block | undefined, depth = 0): string | undefined {
  if (!block) return undefined;
  const index = [...block.relations.keys()].indexOf(name);
  return index < 0 ? positionOf(name, block.outer, depth + 1) : `relation_${depth}_${index}`;
}

/** The same for a Python model's source, in which ldk can find a table only as the text `schema.table`. */
export function renamedPython({ key, reads, python }: Model, rename: (key: string) => string): string {
  const source = Object.values(python?.code ?? {})
    .map(({ payload, read }) => payload + (read?.digest ?? ''))
    .join('\n');
  return source.replace(/\w+(?:\.\w+)+/g, (written) => {
    const found = [key, ...reads].find((each) => `.${each}`.endsWith(`.${written.toLowerCase()}`));
    return found ? rename(found) : written;
  });
}
