import { type Join, keyText } from '../../core/sql/lineage/conditions.ts';
import type { Column } from '../../core/sql/names.ts';
import { findFixtures } from '../../project/fixtures.ts';
import type { Project } from '../../project/project.ts';
import { columnId, type Mask } from './masks.ts';
import type { PullSource } from './sources.ts';

interface Pulled {
  readonly pulled: readonly PullSource[];
  readonly columns: ReadonlyMap<string, readonly Column[]>;
  readonly joins: readonly Join[];
  readonly masks: ReadonlyMap<string, Mask>;
  /** The models whose joins are not known. */
  readonly unresolved: readonly string[];
}

/** An operator, or a call of anything but a cast or a function whose effect the hash allows for. */
const CHANGES_VALUE =
  /[-+*/%|]|\b(?!(?:(?:try_)?cast|[lr]?trim|lower|upper|coalesce|nullif|date|(?:var)?char|decimal|timestamp)\b)\w+\s*\(/i;

/** What may keep the models from working on the new fixtures. */
export function pullWarnings(
  { local, remote }: { readonly local: Project; readonly remote: Project },
  { pulled, columns, joins, masks, unresolved }: Pulled,
): string[] {
  const keys = new Set(pulled.map(({ key }) => key));
  const others = findFixtures(local.root).filter(
    ({ key }) =>
      !keys.has(key) &&
      joins.some(
        (join) => join.some(({ table }) => table === key) && join.some(({ table }) => keys.has(table)),
      ),
  );
  const outdated = local.externalModels.filter(
    ({ key, columns: declared }) =>
      keys.has(key) &&
      declared.some(
        ({ name, type }) => !columns.get(key)?.some((column) => column.name === name && column.type === type),
      ),
  );
  const isHashed = ({ table, parts }: Join[number]): boolean =>
    keys.has(table) &&
    parts.some((part) => part.columns.some((column) => masks.has(columnId(table, column))));
  return [
    ...joins
      .filter((join) => join.some(isHashed) && !survivesHashing(join))
      .map(
        ([left, right]) =>
          `No hash keeps the join of ${keyText(left)} to ${keyText(right)}, so their rows will not match.`,
      ),
    ...unresolved.map(
      (key) => `ldk cannot follow the joins of ${key}, so their rows and hashes may not match.`,
    ),
    ...others.map(
      ({ key, path }) =>
        `${key} was not pulled with the tables that it joins, so the rows of ${path} may not match theirs.`,
    ),
    ...outdated.map(
      ({ key }) =>
        `${key} is declared with other columns than the gateway has. \`ldk catalog --write-external-models --gateway ${remote.config.gateway}\` updates that.`,
    ),
  ];
}

/** The same formula on both sides gives equal values for equal hashes, whatever it does. */
function survivesHashing([left, right]: Join): boolean {
  const shapesOf = ({ parts }: Join[number]): string[] =>
    parts.map(({ sql }) => sql.replace(/"[^"]*"/g, '?'));
  const [ours, theirs] = [shapesOf(left), shapesOf(right)];
  return ours.every(
    (shape, index) => shape === theirs[index] || !CHANGES_VALUE.test(`${shape} ${theirs[index]}`),
  );
}
