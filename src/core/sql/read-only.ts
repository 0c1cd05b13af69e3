import { UserError } from '../errors.ts';
import { keywords } from './grammar.ts';
import { type Token, type Tokens, tokensOf } from './lexer.ts';
import { splitTokens } from './statements.ts';
import { childOf, descendants, namePartsOf, type SyntaxNode, tokensIn } from './syntax.ts';
import { parseStatement } from './syntax-parser.ts';
import { unquote } from './tokens.ts';

/** Why a statement may change something. */
export type WriteRisk = { readonly at: Token | undefined } & (
  | { readonly cause: 'statement' | 'unparsed' }
  | { readonly cause: 'tableFunction'; readonly name: string }
);

/** Any other statement is known to write without loading the grammar. */
const MAY_ONLY_READ = keywords(`
  ( DEALLOCATE DESC DESCRIBE EXECUTE EXPLAIN PREPARE RESET ROLLBACK SELECT SET SHOW START TABLE USE VALUES WITH`);
/** Queries, and what changes the session alone. EXPLAIN and PREPARE do not run the statement that they hold. */
const READS =
  /^(?:rootQuery\w*|show\w+|describe\w+|explain|prepare|deallocate|use|(?:re)?setSession\w*|set(?:Role|Path|TimeZone)|startTransaction|rollback)$/;
/** Any other, such as `system.query`, may hand text to its source, and may do so even to learn its columns. */
const HARMLESS_TABLE_FUNCTIONS =
  /^(?:system\.builtin\.)?(?:sequence|exclude_columns)$|(?:^|\.)system\.table_changes$/;

/** Whether any statement of a script may change something. */
export function mayWrite(script: Tokens): boolean {
  return firstWriteRisk(script) !== undefined;
}

/** COMMIT has none of its own: it only ends what earlier statements began. */
export function firstWriteRisk(script: Tokens): WriteRisk | undefined {
  for (const statement of splitTokens(script)) {
    const risk = statement[0]?.key !== 'COMMIT' && writeRisk(statement);
    if (risk) return risk;
  }
  return undefined;
}

/** The same for text that was or will be sent as one statement, and that need not be SQL at all. */
export function writeRiskOfText(text: string): WriteRisk | undefined {
  try {
    return writeRisk(tokensOf(text));
  } catch (error) {
    if (error instanceof UserError) return { cause: 'unparsed', at: undefined };
    throw error;
  }
}

/** The one judge of whether a statement may write. Nothing means that it only reads. */
export function writeRisk(statement: Tokens): WriteRisk | undefined {
  const [first] = statement;
  if (!MAY_ONLY_READ.has(first?.key ?? '')) return { cause: 'statement', at: first };
  const parse = parseStatement(statement);
  if (!parse.tree) return { cause: 'unparsed', at: parse.stoppedAt };
  return riskOfStatement(parse.tree) ?? riskOfTableFunctions(parse.tree);
}

function riskOfStatement(statement: SyntaxNode): WriteRisk | undefined {
  const [inner] = statement.children;
  if (statement.type === 'explainAnalyze' && inner) return riskOfStatement(inner);
  const text = statement.type === 'executeImmediate' && childOf(statement, 'basicStringLiteral');
  if (text) return writeRiskOfText(tokensIn(text).map(unquote).join(''));
  return READS.test(statement.type) ? undefined : { cause: 'statement', at: tokensIn(statement)[0] };
}

function riskOfTableFunctions(statement: SyntaxNode): WriteRisk | undefined {
  for (const call of descendants(statement).filter(({ type }) => type === 'tableFunctionCall')) {
    const name = namePartsOf(call.children[0]).join('.');
    if (!HARMLESS_TABLE_FUNCTIONS.test(name)) return { cause: 'tableFunction', name, at: tokensIn(call)[0] };
  }
  return undefined;
}
