import { UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { type AuditBlock, takeAuditBlock } from '../audits/file.ts';
import type { Model } from './model.ts';
import { isDefinition, isHeader, isQuery, type Statement } from './sql-file.ts';

/** A model's file, cut into its parts. No macro is expanded yet. */
export interface ModelFile extends Pick<Model, 'python' | 'signals'> {
  readonly header: Statement | undefined;
  readonly query: SqlTemplate | undefined;
  readonly definitions: readonly SqlTemplate[];
  readonly preStatements: readonly SqlTemplate[];
  readonly postStatements: readonly SqlTemplate[];
  readonly onVirtualUpdate: readonly SqlTemplate[];
  readonly audits: readonly AuditBlock[];
  /** Whether SQLMesh read it, and so has put variables' values into its header. */
  readonly isTranslated?: boolean;
}

export function splitModelFile(statements: readonly Statement[]): ModelFile {
  const header = statements[0] && isHeader(statements[0], 'MODEL') ? statements[0] : undefined;
  const rest = statements.slice(header ? 1 : 0).reverse();
  const body: Statement[] = [];
  const definitions: Statement[] = [];
  const onVirtualUpdate: Statement[] = [];
  const audits: AuditBlock[] = [];
  for (let statement = rest.pop(); statement; statement = rest.pop()) {
    refuseMisplaced(statement);
    if (isHeader(statement, 'AUDIT')) audits.push(takeAuditBlock(statement, rest));
    else if (statement.first.key === 'ON_VIRTUAL_UPDATE_BEGIN')
      onVirtualUpdate.push(...takeVirtualUpdate(statement, rest));
    else (isDefinition(statement) ? definitions : body).push(statement);
  }
  const divide = body.findIndex(isSeedMarker);
  const queryIndex = divide < 0 ? findQuery(body) : -1;
  const split = Math.max(divide, queryIndex);
  return {
    header,
    query: body[queryIndex]?.template,
    definitions: templates(definitions),
    preStatements: templates(split < 0 ? body : body.slice(0, split)),
    postStatements: templates(split < 0 ? [] : body.slice(split + 1)),
    onVirtualUpdate: templates(onVirtualUpdate),
    audits,
  };
}

function findQuery(body: readonly Statement[]): number {
  const [query, second] = body.filter(isQuery);
  if (second) {
    throw new UserError('A model has one query, and this is a second.', {
      code: 'model',
      place: second.first.place,
      fix: 'Remove the ; that splits the query, or move this one to a model of its own.',
    });
  }
  if (query) return body.indexOf(query);
  // A macro such as @UNION(...) can be the whole query.
  return body.findLastIndex(mayYieldQuery);
}

/** Most `@IF` statements guard a pre- or post-statement. One that stands for the query has a SELECT as a branch. */
function mayYieldQuery({ first, tokens }: Statement): boolean {
  if (first.key !== '@IF') return first.kind === 'macro';
  return tokens.some(
    ({ key }, index) => (key === 'SELECT' || key === 'WITH') && tokens[index - 1]?.key === ',',
  );
}

/** In a seed's file, it parts the pre-statements from the post-statements. */
function isSeedMarker({ first }: Statement): boolean {
  return first.key === '@INSERT_SEED';
}

/** Takes the block's statements from the end of `rest`. */
function takeVirtualUpdate(begin: Statement, rest: Statement[]): Statement[] {
  const end = rest.findLastIndex(({ first }) => first.key === 'ON_VIRTUAL_UPDATE_END');
  if (end < 0 || begin.tokens.length > 1 || rest[end]?.tokens.length !== 1) {
    throw new UserError('This ON_VIRTUAL_UPDATE block is not complete.', {
      code: 'model',
      place: begin.first.place,
      fix: 'Write ON_VIRTUAL_UPDATE_BEGIN; then the statements, each with its ; and then ON_VIRTUAL_UPDATE_END;',
    });
  }
  return rest.splice(end).slice(1).reverse();
}

function refuseMisplaced(statement: Statement): void {
  const { key, place } = statement.first;
  if (isHeader(statement, 'MODEL')) {
    throw new UserError('MODEL (…) must come first in its file, and only once.', {
      code: 'model',
      place,
      fix: 'Move it to the top, or to a file of its own.',
    });
  }
  if (key === 'ON_VIRTUAL_UPDATE_END') {
    throw new UserError('This ON_VIRTUAL_UPDATE_END ends nothing.', {
      code: 'model',
      place,
      fix: 'Put ON_VIRTUAL_UPDATE_BEGIN; before the statements.',
    });
  }
}

function templates(statements: readonly Statement[]): SqlTemplate[] {
  return statements.map(({ template }) => template);
}
