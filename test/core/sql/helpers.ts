import { UserError } from '../../../src/core/errors.ts';
import { tokenize } from '../../../src/core/sql/lexer.ts';
import type { MacroContext } from '../../../src/core/sql/macro-context.ts';
import { toSql } from '../../../src/core/sql/print.ts';
import { renderSql } from '../../../src/core/sql/render.ts';

export const template = (text: string, line = 1) => ({ text, place: { file: 'm.sql', line, column: 1 } });

export const tokensOf = (text: string) => tokenize(template(text));

export const windowOf = (start: string, end: string) => ({ start: Date.parse(start), end: Date.parse(end) });

export function contextWith(changes: Partial<MacroContext> = {}): MacroContext {
  return {
    stage: 'evaluating',
    executionTime: Date.parse('2026-03-02T04:05:06.120Z'),
    window: windowOf('2026-03-01', '2026-03-02'),
    thisModel: { catalog: 'lake', schema: 'shop', table: 'visits' },
    variables: {
      region: 'eu',
      size: 3,
      ratio: 1.5,
      on: true,
      tags: ['a', 'b'],
      nothing: null,
      gateway: 'local',
    },
    bindings: {},
    definitions: [],
    ...changes,
  };
}

export const rendered = (text: string, changes?: Partial<MacroContext>) =>
  renderSql(template(text), contextWith(changes));

export const render = (text: string, changes?: Partial<MacroContext>) => toSql(rendered(text, changes)).text;

export function refusal(work: () => unknown): UserError {
  try {
    work();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
  throw new Error('Nothing was refused.');
}
