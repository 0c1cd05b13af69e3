import { UserError } from '../../core/errors.ts';
import { columnName } from '../../semantic/compile/question.ts';
import type { SemanticLayer } from '../../semantic/layer.ts';
import type { Filter } from '../../semantic/query.ts';
import { inexact, SqlError } from '../../semantic/sql/errors.ts';
import { rowsWhere } from '../../semantic/sql/plan/filters.ts';
import { Cursor } from '../../semantic/sql/read/cursor.ts';
import { readExpression } from '../../semantic/sql/read/parser.ts';
import type { Expression } from '../../semantic/sql/read/tree.ts';
import { resolveName } from './names.ts';

const EXAMPLE = `For example: --where "orders.status = 'paid' AND orders.revenue > 100"`;

/** A condition in SQL's syntax, as filters. None of its text reaches Trino except as a value. */
export function readWhere(text: string, layer: SemanticLayer, near: readonly string[]): Filter[] {
  const resolve = (expression: Expression): { member: string; type: string } => {
    if (expression.kind !== 'name')
      throw inexact(`${expression.text} is not a name.`, 'Compare a name with a value.');
    const found = resolveName(layer, expression.parts.join('.'), near, 'dimension', 'measure', 'segment');
    const type = found.role === 'segment' ? 'boolean' : found.member.type;
    return { member: columnName(found), type };
  };
  try {
    // The reader is MySQL's. Here, as in Trino, a backslash is only a backslash.
    const cursor = new Cursor(text.replaceAll('\\', '\\\\'));
    const condition = readExpression(cursor);
    cursor.expectEnd();
    const selection = rowsWhere(condition, true, { resolve, escaper: '' });
    if (selection === false) throw inexact('It is never true.', 'Compare a name with a value.');
    return selection === true ? [] : [selection];
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const fix = error.fault === 'not-a-value' ? 'Put text in single quotes.' : error.fix;
    throw new UserError(`--where ${text}: ${error.message}`, {
      code: 'semantic-query',
      fix: `${fix} ${EXAMPLE}`,
      exitCode: 2,
    });
  }
}
