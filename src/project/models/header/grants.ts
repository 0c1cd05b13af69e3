import { UserError } from '../../../core/errors.ts';
import { didYouMean } from '../../../core/words.ts';
import { isEmbedded, type Kind } from '../kinds/model-kinds.ts';
import type { Grant, Grants } from '../model.ts';
import { optional, type Properties } from './properties.ts';
import { asAssignments, asChoice, asList, asText, badValue, expanded, type Value } from './value.ts';

const LAYERS = ['virtual', 'physical', 'all'] as const;
const PRIVILEGES = ['select', 'insert', 'update', 'delete'];

/** Undefined where nothing is granted. A model's own `grants` replace the default ones. */
export function readGrants(
  properties: Properties,
  own: Properties | undefined,
  kind: Kind,
): Grants | undefined {
  const layer = optional(properties, 'grants_target_layer', (value) => asChoice(value, LAYERS)) ?? 'virtual';
  const list = optional(properties, 'grants', asGrants) ?? [];
  if (list.length === 0) return undefined;
  if (!isEmbedded(kind)) return { list, layer };
  if (!own?.has('grants')) return undefined;
  throw new UserError('An EMBEDDED model has no table or view to grant anything on.', {
    code: 'model',
    place: own.get('grants')?.place,
    fix: 'Move the grants to the models that read it.',
  });
}

/** As in `SELECT to ROLE analysts`. Trino ignores the case of a grantee. */
export function grantText({ privilege, type, grantee }: Grant): string {
  return `${privilege} to ${type} ${grantee}`;
}

/** Each once, in a fixed order. */
export function distinctGrants(grants: readonly Grant[]): Grant[] {
  const byText = new Map(grants.map((grant) => [grantText(grant), grant]));
  return [...byText.keys()].sort().flatMap((text) => byText.get(text) ?? []);
}

function asGrants(value: Value): Grant[] {
  const grants = [...asAssignments(value).values()].flatMap((grantees) =>
    privilegesOf(grantees).flatMap((privilege) =>
      flattened(grantees).map((grantee) => ({ privilege, ...asGrantee(grantee) })),
    ),
  );
  return distinctGrants(grants);
}

function privilegesOf({ key, place }: Value): string[] {
  if (key === 'all' || key === 'all privileges') return PRIVILEGES.map((each) => each.toUpperCase());
  if (PRIVILEGES.includes(key)) return [key.toUpperCase()];
  throw new UserError(`Trino has no privilege ${key} on a table.`, {
    code: 'model',
    place,
    fix: didYouMean(key, PRIVILEGES).trim() || `Use one of: ${PRIVILEGES.join(', ')}, all.`,
  });
}

/** A variable that holds a list may stand inside another. */
function flattened(value: Value): Value[] {
  const whole = expanded(value);
  return asList(whole).flatMap((item) => (item.tokens.length < whole.tokens.length ? flattened(item) : item));
}

/** As in Trino's GRANT, a bare name is a user's. */
function asGrantee(value: Value): Omit<Grant, 'privilege'> {
  const written = asText(value).trim().toLowerCase();
  const [, type = written === 'public' ? 'role' : 'user', grantee] =
    /^(?:(role|user)\s+)?(.+)$/.exec(written) ?? [];
  if (!grantee) throw badValue(value, 'granted to a name', "Write 'ada' for a user, or 'ROLE analysts'.");
  return { type: type === 'role' ? 'ROLE' : 'USER', grantee };
}
