import { digest } from '../../core/digest.ts';
import type { TableName } from '../../core/sql/names.ts';
import { keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import type { Definition } from '../state/records.ts';

/** What a model's identity takes from one of its parents. */
export interface Parent {
  readonly version: string;
  readonly table: TableName | undefined;
  readonly binding: string;
}

export function inputsOf({ model, data }: Definition, parents: readonly Parent[]): string {
  return digest([model.key, data, parents.map(({ version }) => version)]);
}

/** Of the tables that its SQL names. An EMBEDDED parent has none, and stands for those of its own parents. */
export function bindingOf(parents: readonly Parent[]): string {
  return digest(parents.map(({ table, binding }) => table ?? binding));
}

export function versionOf({ model }: Definition, inputs: string, table: TableName | undefined): string {
  return keepsHistory(model.kind) ? digest([inputs, table]) : inputs;
}

/** The key in `builds` of a view whose name does not follow from its inputs. */
export function viewBuildKey(inputs: string, binding: string): string {
  return digest([inputs, binding]);
}
