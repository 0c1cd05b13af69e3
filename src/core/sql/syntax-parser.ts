import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as Antlr from 'antlr4ng';
import { packageFile } from '../package-files.ts';
import type { Token, Tokens } from './lexer.ts';
import { isNode, type SyntaxNode } from './syntax.ts';
import { type TypedToken, typeTokens } from './syntax-tokens.ts';

/** With no tree, the statement is wrong, too complex, or in a newer Trino's syntax: assume the worst of it. */
export type Parse =
  { readonly tree: SyntaxNode } | { readonly tree?: undefined; readonly stoppedAt: Token | undefined };

/** What scripts/grammar.mjs writes. */
interface Grammar {
  readonly interp: string;
  readonly labels: Readonly<Record<number, string>>;
}

type Draft = { -readonly [Key in keyof SyntaxNode]: SyntaxNode[Key] };

/** That many take about a second. */
const MAX_TOKENS = 100_000;
/** Rules within rules. A bracket takes up to 12, and prediction recurses once for each. */
const MAX_DEPTH = 2500;
/** Steps of prediction that one statement may take. The heaviest TPC-DS query takes under a twentieth of it. */
const MAX_STEPS = 1_500_000;
/** What prediction has learnt is kept between statements, and dropped after so many steps to bound its memory. */
const STEPS_KEPT = 2_000_000;

/** With one child, these say nothing that the child does not. */
const WRAPPERS =
  /Default$|^(?:singleStatement|standaloneExpression|rootQueryWithSession|expression|predicated|sampledRelation|patternRecognition)$/;

type Parser = (tokens: Tokens, rule: 'singleStatement' | 'standaloneExpression') => Parse;

let parser: Parser | undefined;

/** One statement, with no `;` and no macros. The first call loads the grammar, which takes a fifth of a second. */
export function parseStatement(tokens: Tokens): Parse {
  parser ??= loadParser();
  return parser(tokens, 'singleStatement');
}

export function parseExpression(tokens: Tokens): Parse {
  parser ??= loadParser();
  return parser(tokens, 'standaloneExpression');
}

function loadParser(): Parser {
  const antlr: typeof Antlr = createRequire(import.meta.url)('antlr4ng');
  // This module lies two folders deep, as the bundles do.
  const file = packageFile('dist/grammar/trino.json');
  const { interp, labels }: Grammar = JSON.parse(readFileSync(file, 'utf8'));
  const { atn, vocabulary, ruleNames } = antlr.InterpreterDataReader.parseInterpreterData(interp);
  const types = new Map<string, number>();
  for (let type = 1; type <= atn.maxTokenType; type++)
    for (const name of [vocabulary.getLiteralName(type), vocabulary.getSymbolicName(type)])
      if (name) types.set(name, type);
  const labelOf = new WeakMap<Antlr.ParserRuleContext, string>();
  let [steps, stepLimit, depth] = [0, 0, 0];

  class TooComplex extends Error {}

  class Predictor extends antlr.ParserATNSimulator {
    override getEpsilonTarget(...args: Parameters<Antlr.ParserATNSimulator['getEpsilonTarget']>) {
      if (++steps > stepLimit) throw new TooComplex();
      return super.getEpsilonTarget(...args);
    }
  }

  class Interpreter extends antlr.ParserInterpreter {
    /** A parse that was cut short leaves its stack of rules behind. */
    override reset(): void {
      super.reset();
      this.parentContextStack = [];
      depth = 0;
    }

    protected override visitState(state: Antlr.ATNState): void {
      const label = labels[state.stateNumber];
      if (label && this.context) labelOf.set(this.context, label);
      if (state instanceof antlr.RuleStartState && ++depth > MAX_DEPTH) throw new TooComplex();
      super.visitState(state);
    }

    protected override visitRuleStopState(state: Antlr.ATNState): void {
      depth -= 1;
      super.visitRuleStopState(state);
    }
  }

  const streamOf = (typed: readonly TypedToken[]): Antlr.TokenStream => {
    const tokens = typed.map(({ type, start, end }) =>
      Object.assign(antlr.CommonToken.fromType(type, ''), { start, stop: end }),
    );
    return new antlr.BufferedTokenStream(new antlr.ListTokenSource(tokens));
  };
  const newInterpreter = (): Interpreter => {
    const made = new Interpreter('SqlBase', vocabulary, ruleNames, atn, streamOf([]));
    made.interpreter = new Predictor(made, atn, made.interpreter.decisionToDFA);
    made.errorHandler = new antlr.BailErrorStrategy();
    made.removeErrorListeners();
    return made;
  };
  let interpreter = newInterpreter();

  const treeOf = (root: Antlr.ParserRuleContext, source: Tokens): SyntaxNode => {
    const contexts = [root];
    for (const { children } of contexts)
      for (const child of children) if (child instanceof antlr.ParserRuleContext) contexts.push(child);
    const nodes = new Map<Antlr.ParseTree, Draft>();
    for (const context of contexts.reverse()) {
      const rule = ruleNames[context.ruleIndex] ?? '';
      const type = labelOf.get(context) ?? rule;
      const parts = context.children.flatMap<Draft | Token>((child) =>
        child instanceof antlr.TerminalNode
          ? source.slice(child.symbol.start, child.symbol.stop)
          : (nodes.get(child) ?? []),
      );
      const children: Draft[] = parts.filter(isNode);
      const start = context.start?.start ?? 0;
      const end = Math.max(start, context.stop?.stop ?? 0);
      const only = parts.length === 1 && WRAPPERS.test(type) ? children[0] : undefined;
      const node = only ?? { rule, type, parts, children, parent: undefined, source, start, end };
      if (!only) for (const child of children) child.parent = node;
      nodes.set(context, node);
    }
    return nodes.get(root) as SyntaxNode;
  };

  return (tokens, rule) => {
    if (tokens.length > MAX_TOKENS) return { stoppedAt: tokens[MAX_TOKENS] };
    const typed = typeTokens(tokens, types);
    if (steps > STEPS_KEPT) [interpreter, steps] = [newInterpreter(), 0];
    stepLimit = steps + MAX_STEPS;
    let stoppedAt: Token | undefined;
    // SLL is far faster, and is right whenever it succeeds.
    for (const mode of [antlr.PredictionMode.SLL, antlr.PredictionMode.LL]) {
      interpreter.tokenStream = streamOf(typed);
      interpreter.interpreter.predictionMode = mode;
      interpreter.reset();
      try {
        return { tree: treeOf(interpreter.parse(ruleNames.indexOf(rule)), tokens) };
      } catch (error) {
        const isGivenUp = error instanceof TooComplex || error instanceof RangeError;
        if (!isGivenUp && !(error instanceof antlr.ParseCancellationException)) throw error;
        const offending = (error.cause as Antlr.RecognitionException | undefined)?.offendingToken;
        stoppedAt = tokens[(offending ?? interpreter.getCurrentToken()).start] ?? tokens.at(-1);
        if (isGivenUp) break;
      }
    }
    return { stoppedAt };
  };
}
