import type { SemanticLayer } from '../../semantic/layer.ts';
import { listModels, type Member, type QueryableModel } from '../../semantic/members.ts';
import { byGraphqlName } from './names.ts';

/** The keys of a `where` that group conditions, so no model or member can have them. */
export const GROUPS = ['AND', 'OR'];
/** The field of a time that gives it as it is. */
export const PLAIN_TIME = 'value';

/** The semantic layer under its GraphQL names. */
export type Catalogue = ReadonlyMap<string, ModelEntry>;

export interface ModelEntry {
  readonly model: QueryableModel;
  readonly members: ReadonlyMap<string, MemberEntry>;
}

export interface MemberEntry {
  readonly member: Member;
  /** `model.member`. */
  readonly reference: string;
  /** Of a time dimension: by field, as a result's column spells it. */
  readonly granularities: ReadonlyMap<string, string> | undefined;
}

export function catalogueOf(layer: SemanticLayer): Catalogue {
  const entries = listModels(layer)
    .map(modelEntry)
    .filter(({ members }) => members.size > 0);
  return byGraphqlName(entries, ({ model }) => model.name, GROUPS);
}

function modelEntry(model: QueryableModel): ModelEntry {
  const entries = model.members
    .filter(({ role }) => role !== 'segment')
    .map((member) => ({
      member,
      reference: `${model.name}.${member.name}`,
      granularities: member.granularities && granularitiesOf(member.granularities),
    }));
  return { model, members: byGraphqlName(entries, ({ member }) => member.name, GROUPS) };
}

function granularitiesOf(names: readonly string[]): Map<string, string> {
  const named = [...byGraphqlName(names, String, [PLAIN_TIME])];
  return new Map(named.map(([field, name]) => [field, name.toLowerCase()]));
}
