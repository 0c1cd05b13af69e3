import { keywords } from './grammar.ts';
import type { Tokens } from './lexer.ts';

/** TABLE stands for every table function. */
const VOLATILE = keywords(`
  CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP NOW RAND RANDOM SHUFFLE TABLE
  TABLESAMPLE UUID`);

/** Whether two runs of this SQL over the same rows may differ. It needs no grammar, and errs towards yes. */
export function isVolatile(tokens: Tokens): boolean {
  return tokens.some(({ key }) => VOLATILE.has(key));
}
