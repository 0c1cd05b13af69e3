import { UserError } from '../core/errors.ts';
import { tokensOf } from '../core/sql/lexer.ts';
import { type TableName, tableKey } from '../core/sql/names.ts';
import { findReferences } from '../core/sql/references.ts';
import { nest } from '../core/sql/token-groups.ts';
import { appliedModel } from '../engine/model-owning.ts';
import { rollupName } from '../engine/prepare/rollup-models.ts';
import type { Deployment } from '../engine/state/records.ts';
import type { SemanticModel } from '../semantic/layer.ts';
import type { Current } from './backend.ts';

const SHOWS_NO_VALUE = /^(DESC |DESCRIBE |SHOW (?!STATS))/;

/** No policy applies to native SQL, so it may name no view, table or rollup of a model that has one. */
export function refusePolicedTables(
  text: string,
  current: Current | undefined,
  defaultCatalog: string,
): void {
  const policed = current?.layer.models.filter(({ policies }) => policies.length > 0) ?? [];
  if (!current || policed.length === 0) return;
  const tokens = tokensOf(text);
  if (SHOWS_NO_VALUE.test(`${tokens[0]?.key} ${tokens[1]?.key}`)) return;
  for (const { parts } of findReferences(nest(tokens)).tables) {
    const [written = '', schema = '', catalog = defaultCatalog] = parts.toReversed();
    // A metadata table, such as `orders$files`, holds each column's least and greatest value.
    const name: TableName = { catalog, schema, table: written.replace(/\$\w+$/, '') };
    const key = appliedModel(current.state, name) ?? '';
    const model = policed.find((each) => keysOf(each, current).includes(key));
    if (!model) continue;
    throw new UserError(`${parts.join('.')} holds the rows of ${model.name}, which has policies.`, {
      code: 'policy',
      fix: 'Ask the semantic layer as a group. `ldk sql` reads the table as it is.',
    });
  }
}

function keysOf(model: SemanticModel, { release }: Current): string[] {
  const { name } = release[model.dependsOn] as Deployment;
  return [model.dependsOn, ...(model.rollups ?? []).map((each) => tableKey(rollupName(name, model, each)))];
}
