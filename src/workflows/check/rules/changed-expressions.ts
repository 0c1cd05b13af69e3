import type { Token } from '../../../core/sql/lexer.ts';
import { renderStatements } from '../../../core/sql/render.ts';
import {
  firstToken,
  inParentheses,
  keyAt,
  listItems,
  type Nodes,
  nest,
} from '../../../core/sql/token-groups.ts';
import { unquote } from '../../../core/sql/tokens.ts';
import { type Fault, warn } from '../../../project/fault.ts';
import { sampleContext } from '../../../project/models/reads.ts';
import { renderedQuery } from '../mentions.ts';
import { modelRule } from '../model-rule.ts';
import type { Rule } from '../rule.ts';

/** What SQLMesh makes of an expression, and a spelling that means the same in both. */
interface Change {
  readonly effect: string;
  readonly safe: string;
}

export const changedExpressions: Rule = modelRule(
  {
    name: 'changed-expressions',
    finds:
      "Warns of valid Trino SQL whose value SQLMesh changes, such as `DECIMAL '0.25'` or `10 * mod(7, 4)`.",
  },
  'No model has an expression that SQLMesh is known to change.',
  ({ project }) => {
    const faults = project.models.flatMap((model) => {
      const statements = [...model.preStatements, ...model.postStatements].flatMap((template) =>
        renderStatements(template, sampleContext(model, project.config, 'evaluating')),
      );
      return [renderedQuery(model, project), ...statements].flatMap((tokens) => changesIn(nest(tokens), ''));
    });
    return withoutRepeats(faults);
  },
);

export const translatedValues: Rule = modelRule(
  {
    name: 'translated-values',
    finds:
      'Warns of DuckDB and PostgreSQL SQL that has another value on Trino, such as `7 // 2` or `x::numeric`.',
  },
  'No model has an expression that translation is known to change.',
  ({ project }) =>
    withoutRepeats(
      project.models.flatMap(({ query, place: { file } }) =>
        (query?.foreign?.changedValues ?? []).map(({ line, effect, safe }) =>
          warn(`On Trino, ${effect}.`, { file, line: line || (query?.place.line ?? 1) }, `Write ${safe}.`),
        ),
      ),
    ),
);

/** Blueprints and macros give the same line to many models. */
function withoutRepeats(faults: readonly Fault[]): Fault[] {
  return [...new Map(faults.map((fault) => [JSON.stringify(fault), fault])).values()];
}

/** `caller` is the word before the brackets that hold `nodes`. */
function changesIn(nodes: Nodes, caller: string): Fault[] {
  return nodes.flatMap((node, index) => {
    const [before, next] = [keyAt(nodes, index - 1), nodes[index + 1]];
    if (node.kind === 'group') return changesIn(node.nodes, before);
    if (node.generated || before === '.' || !next) return [];
    const given = inParentheses(next);
    const change =
      next.kind === 'string'
        ? changedLiteral(node.key, next)
        : given &&
          changedCall(node.key, given, before, nodes.length === 2 || keyAt(nodes, 2) === ',' ? caller : '');
    return change
      ? warn(
          `In production, ${change.effect}.`,
          node.place,
          `Write ${change.safe}, which means the same in both.`,
        )
      : [];
  });
}

/** SQLMesh turns a typed literal into a cast to the bare type. */
function changedLiteral(type: string, literal: Token): Change | undefined {
  if (literal.generated) return undefined;
  const value = unquote(literal).trim();
  const fraction = /\.(\d+)/.exec(value)?.[1] ?? '';
  const change = (effect: string, exact: string): Change => ({
    effect: `${type} ${literal.text} ${effect}`,
    safe: `CAST(${literal.text} AS ${exact})`,
  });
  if (type === 'DECIMAL' && /[1-9]/.test(fraction)) {
    const whole = /^[-+]?0*(\d*)/.exec(value)?.[1] ?? '';
    return change(
      'is rounded to a whole number',
      `DECIMAL(${whole.length + fraction.length}, ${fraction.length})`,
    );
  }
  const { length } = [...unquote(literal)];
  if (type === 'CHAR' && length > 1) return change('is cut to one character', `CHAR(${length})`);
  if (type !== 'TIMESTAMP' && type !== 'TIME') return undefined;
  const zone = /:[\d.]+\s*[-+a-z]/i.test(value) ? ' WITH TIME ZONE' : '';
  const exact = `${type}(${fraction.length})${zone}`;
  if (type === 'TIME' && zone) return change('loses its zone', exact);
  return /[1-9]/.test(fraction.slice(3)) ? change('is rounded to milliseconds', exact) : undefined;
}

/** `caller` is the function whose first argument this call is. */
function changedCall(name: string, given: Nodes, before: string, caller: string): Change | undefined {
  switch (name) {
    case 'MOD':
      return ['*', '/', '%'].includes(before)
        ? { effect: `x ${before} mod(a, b) becomes (x ${before} a) % b`, safe: `x ${before} (mod(a, b))` }
        : undefined;
    case 'LISTAGG':
      return listItems(given).length === 1
        ? { effect: 'listagg(x) puts commas between the values', safe: "listagg(x, '')" }
        : undefined;
    case 'LOG10':
      return caller === 'ROUND'
        ? undefined
        : { effect: 'log10(x) is inexact, so that floor(log10(1000)) is 2', safe: 'round(log(10, x), 12)' };
    case 'CURRENT_TIMESTAMP':
    case 'CURRENT_TIME': {
      const digits = given[0] && firstToken(given[0]).text;
      if (!digits || digits === '3') return undefined;
      const now = `with_timezone(localtimestamp(${digits}), current_timezone())`;
      return {
        effect: `${name.toLowerCase()}(${digits}) has the precision 3`,
        safe: name === 'CURRENT_TIME' ? `CAST(${now} AS TIME(${digits}) WITH TIME ZONE)` : now,
      };
    }
    default:
      return undefined;
  }
}
