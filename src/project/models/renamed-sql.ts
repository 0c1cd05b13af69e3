import { UserError } from '../../core/errors.ts';
import { type Tokens, tokensOf } from '../../core/sql/lexer.ts';
import { tableKey } from '../../core/sql/names.ts';
import { canonicalText, toSql } from '../../core/sql/print.ts';
import { renderStatements } from '../../core/sql/render.ts';
import { tableMentions } from '../../core/sql/table-mentions.ts';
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
    return canonicalText(tokensOf(toSql(tokens, new Map(replacements)).text));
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
