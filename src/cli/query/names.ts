import { UserError } from '../../core/errors.ts';
import { type Found, lookUp, unknownName } from '../../semantic/compile/lookup.ts';
import { findNamed, type SemanticLayer } from '../../semantic/layer.ts';
import { listModels, type Role } from '../../semantic/members.ts';

/** The names in a flag that may be repeated, and may hold commas. */
export function namesIn(values: readonly string[] = []): string[] {
  return values.flatMap((value) => value.split(',').map((name) => name.trim())).filter(Boolean);
}

/**
 * What a name on the command line stands for. A metric's name means its measure, and a member needs no model
 * if only one has it. `near`, which are the metrics and models being measured, come before all others.
 */
export function resolveName<R extends Role>(
  layer: SemanticLayer,
  typed: string,
  near: readonly string[],
  ...roles: R[]
): Found<R> {
  const takesMetrics = roles.some((role) => role === 'measure');
  const [head = '', period] = typed.split('.');
  const models = listModels(layer);
  const owners = models.filter(({ members }) =>
    roles.some((role) => role === findNamed(members, head)?.role),
  );
  if (period !== undefined && (findNamed(models, head) || owners.length === 0))
    return lookUp(layer, typed, ...roles);
  const nearby = owners.filter(({ name }) => near.includes(name));
  const metric = takesMetrics && findNamed(layer.metrics, typed);
  if (metric && (near.includes(metric.name) || nearby.length === 0))
    return lookUp(layer, `${typed}.measure`, ...roles);
  const found = (nearby.length > 0 ? nearby : owners.filter(({ kind }) => kind === 'model')).map(({ name }) =>
    lookUp(layer, `${name}.${typed}`, ...roles),
  );
  const [first] = found;
  if (!first)
    throw unknownName(layer, typed, roles, takesMetrics ? layer.metrics.map(({ name }) => name) : []);
  // Every metric's `ts` stands for the time of each of them.
  if (head.toLowerCase() === 'ts' || found.every(({ member }) => member === first.member)) return first;
  throw new UserError(`${typed} could be ${found.map(({ name }) => name).join(' or ')}.`, {
    code: 'semantic-query',
    fix: 'Write it in full.',
    exitCode: 2,
  });
}
