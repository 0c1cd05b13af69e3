import { openProjectCache } from '../../../core/project-cache.ts';
import { unstableParts } from '../../../core/sql/determinism.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import { canonicalText } from '../../../core/sql/print.ts';
import { parseStatement } from '../../../core/sql/syntax-parser.ts';
import { isVolatile } from '../../../core/sql/volatile.ts';

/** Remembers the unit tests that passed. It holds only digests, with a salt because SQL may hold a secret. */
export interface PassedTests {
  /** Runs `check`, unless it has passed with these inputs and all of `queries` give the same rows every time. */
  unlessPassed(inputs: unknown, queries: readonly Tokens[], check: () => Promise<void>): Promise<void>;
  save(): void;
}

/** `nodes` changes with every start of the cluster, and so with its release, settings and plugins. */
export function passedTests(root: string, salt: string, nodes: string): PassedTests {
  const { cached, save } = openProjectCache<boolean>('unit-tests', root);
  // This verdict outlasts the cluster, so that only an edit loads the grammar.
  const isRepeatable = (query: Tokens): boolean =>
    cached([salt, canonicalText(query)], () => givesSameRows(query));
  return {
    async unlessPassed(inputs, queries, check) {
      if (!queries.every(isRepeatable)) return check();
      const key = [salt, nodes, inputs];
      const hasPassed = cached(key, () => false, Boolean);
      if (!hasPassed) await check();
      cached(key, () => true);
    },
    save,
  };
}

/** A function that is not Trino's own counts as one that may not. */
function givesSameRows(query: Tokens): boolean {
  const tree = isVolatile(query) ? undefined : parseStatement(query).tree;
  return tree !== undefined && unstableParts(tree).length === 0;
}
