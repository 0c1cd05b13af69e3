import { enclosingSelects } from '../../../core/sql/select-scope.ts';
import { childOf, descendants, operands, type SyntaxNode } from '../../../core/sql/syntax.ts';
import { inputsOf, isTerm, printTerm, subterms, type Term, termsOf, tokenIndexes } from './terms.ts';
import type { Trial } from './trial.ts';

/** The conditions that hold one value against the window, all of which a row must meet. */
export interface Filter {
  readonly select: SyntaxNode;
  /** The value, and then each expression around it up to the one that is compared. */
  readonly layers: readonly [Term, ...Term[]];
  readonly conditions: readonly Condition[];
  /**
   * `drops`: a row that fails is gone. `may drop`: it is one side of an OR.
   * `keeps`: it is in a CASE, an outer join or the like.
   */
  readonly effect: 'drops' | 'may drop' | 'keeps';
}

export interface Condition {
  readonly node: SyntaxNode;
  readonly term: Term;
  readonly usesStart: boolean;
  readonly usesEnd: boolean;
  /** Whether it adds or subtracts anything, or moves to the edge of more than a day. */
  readonly isShifted: boolean;
  /** Set for a single inequality, as read with the value on its left. */
  readonly side: '<' | '>' | undefined;
  /** With fewer digits than the window's end has. */
  readonly castsToTimestamp: boolean;
}

const BRACKETS = 'parenthesizedExpression';
/** Parts that are no expression by themselves. */
const FRAGMENTS = [
  'comparison',
  'quantifiedComparison',
  'between',
  'inList',
  'like',
  'distinctFrom',
  'whenClause',
];
const ROUNDING_CAST = /\.999999.*\bAS TIMESTAMP\b(?!\(6)/i;
const SHIFTS = ['+', '-', 'DATE_ADD', 'LAST_DAY_OF_MONTH', "'WEEK'", "'MONTH'", "'QUARTER'", "'YEAR'"];
const LOGIC = ['and', 'or', 'logicalNot', BRACKETS];

export function filtersOf(trial: Trial): Filter[] {
  const nodes = descendants(trial.query);
  const inner = new Set(nodes.filter(({ type }) => LOGIC.includes(type)).flatMap(({ children }) => children));
  return nodes
    .filter((node) => !inner.has(node) && [...LOGIC, 'predicated'].includes(node.type))
    .flatMap((node) => filtersIn(trial, node, dropsRows(node) ? 'drops' : 'keeps'));
}

export function usesWindow({ fromStart, fromEnd }: Trial, term: Term): boolean {
  return tokenIndexes(term).some((index) => fromStart.has(index) || fromEnd.has(index));
}

/** The same for terms that stand for the same value, as seen from `select`. */
export function identityOf(trial: Trial, term: Term, select: SyntaxNode): string {
  const path = ({ input }: Term) => input?.path.slice(Math.max(0, input.path.indexOf(`/${select.start}/`)));
  return printTerm(term, trial.batches[0].texts, path).toLowerCase();
}

function dropsRows({ parent }: SyntaxNode): boolean {
  if (parent?.type !== 'joinCriteria') return parent?.type === 'querySpecification';
  return (
    childOf(parent.parent, 'joinType')?.parts.every((part) => 'key' in part && part.key === 'INNER') ?? true
  );
}

function filtersIn(trial: Trial, root: SyntaxNode, effect: Filter['effect']): Filter[] {
  const [select] = enclosingSelects(root);
  if (!select) return [];
  const byValue = new Map<string, Filter>();
  const nested: Filter[] = [];
  for (const node of operands(root, 'and', BRACKETS)) {
    let isRead = false;
    for (const written of termsOf(node).filter((term) => usesWindow(trial, term))) {
      const term = withoutCutOffs(trial, written);
      const layers = layersOf(trial, term);
      if (!layers) continue;
      isRead = true;
      const uses = (tokens: ReadonlySet<number>): boolean =>
        tokenIndexes(term).some((index) => tokens.has(index));
      const isShifted = tokenIndexes(term).some((index) =>
        SHIFTS.includes(node.source[index]?.text.toUpperCase() ?? ''),
      );
      const condition = {
        node,
        term,
        usesStart: uses(trial.fromStart),
        usesEnd: uses(trial.fromEnd),
        isShifted,
        side: sideOf(trial, term),
        castsToTimestamp: ROUNDING_CAST.test(printTerm(term, trial.batches[0].texts)),
      };
      const key = identityOf(trial, layers[0], select);
      const known = byValue.get(key) ?? { select, layers, effect, conditions: [] };
      byValue.set(key, { ...known, conditions: [...known.conditions, condition] });
    }
    if (isRead || node.type !== 'or') continue;
    for (const side of operands(node, 'or'))
      nested.push(...filtersIn(trial, side, effect === 'keeps' ? effect : 'may drop'));
  }
  return [...byValue.values(), ...nested];
}

function sideOf(trial: Trial, term: Term): Condition['side'] {
  const [comparison, other] = subterms(term).filter(({ type }) => FRAGMENTS.includes(type));
  const operator = comparison && !other ? printTerm(comparison, trial.batches[0].texts) : '';
  if (!comparison || !/^[<>](?!>)/.test(operator) || subterms(term).some(({ type }) => type === 'logicalNot'))
    return undefined;
  return operator.startsWith('<') === usesWindow(trial, comparison) ? '<' : '>';
}

/** `least(@end_dt, now())` ends the data on purpose, and at a time that has nothing to do with the trial's. */
function withoutCutOffs(trial: Trial, term: Term): Term {
  const parts = term.parts.map((part) => (isTerm(part) ? withoutCutOffs(trial, part) : part));
  const [name, ...values] = parts.filter(isTerm);
  const isCutOff =
    term.type === 'functionCall' &&
    name &&
    /^(?:least|greatest)$/i.test(printTerm(name, trial.batches[0].texts));
  const [only, other] = values.filter((value) => usesWindow(trial, value) || inputsOf(value).length > 0);
  return isCutOff && only && !other ? { type: BRACKETS, parts: ['(', only, ')'] } : { ...term, parts };
}

/** Nothing unless the condition is about one value: a single column, or one expression over several. */
function layersOf(trial: Trial, condition: Term): Filter['layers'] | undefined {
  const all = inputsOf(condition);
  const [first] = all;
  const isSingle = all.every(({ path }) => path === first?.path);
  const holdsValue = (term: Term): boolean =>
    isSingle ? inputsOf(term).some((each) => each === first) : inputsOf(term).length === all.length;
  const [value, ...outer] = subterms(condition)
    .filter((term) => holdsValue(term) && !FRAGMENTS.includes(term.type) && !usesWindow(trial, term))
    .reverse();
  return value && [value, ...outer];
}
