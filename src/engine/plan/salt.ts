import { digest } from '../../core/digest.ts';
import type { Model } from '../../project/models/model.ts';
import { saltScope } from '../../project/models/scope.ts';
import { saltPlaceholders } from '../../project/models/secret-placeholders.ts';
import type { Aspects, Definition, Owner } from '../state/records.ts';
import { withoutSecretBindings } from './secret-bindings.ts';

/**
 * The definition as state may keep it: every digest that a value from the environment went into is salted.
 * An aspect that equals the `applied` one keeps its form, so a value may move between the environment and
 * config.yaml without a rebuild.
 */
export function salted(definition: Definition, owner: Owner | undefined, applied?: Definition): Definition {
  if (!owner) return withoutSecretBindings(definition);
  const salt = digest([owner.stateId]);
  const { model, secretAspects } = saltModel(definition.model, salt);
  const saltEach = (aspects: Aspects, known: Aspects = {}): Aspects =>
    Object.fromEntries(
      Object.entries(aspects).map(([name, plain]) => {
        if (known[name] === plain || !(name in known || secretAspects.includes(name))) return [name, plain];
        const mixed = digest([salt, plain]).slice(0, plain.length);
        return [name, known[name] === mixed || secretAspects.includes(name) ? mixed : plain];
      }),
    );
  const data = saltEach(definition.data, applied?.data);
  const isPlain =
    secretAspects.length === 0 && Object.keys(data).every((name) => data[name] === definition.data[name]);
  return withoutSecretBindings({
    id: isPlain ? definition.id : digest([model, data]),
    model,
    data,
    metadata: saltEach(definition.metadata, applied?.metadata),
  });
}

/** Whether it holds a digest of a value from the environment that has no salt. */
export function needsSalt({ model }: Definition): boolean {
  return saltModel(model, 'any').secretAspects.length > 0;
}

function saltModel(plain: Model, salt: string): { model: Model; secretAspects: string[] } {
  const secretAspects: string[] = [];
  const noting = <T>(before: T, after: T, ...aspects: string[]): T => {
    if (after !== before) secretAspects.push(...aspects);
    return after;
  };
  const properties = (texts: Model['physicalProperties'], aspect: string): Model['physicalProperties'] =>
    Object.fromEntries(
      Object.entries(texts).map(([key, text]) => [key, noting(text, saltPlaceholders(text, salt), aspect)]),
    );
  const model = {
    ...plain,
    scope: noting(
      plain.scope,
      saltScope(plain.scope, salt),
      'query',
      'conditional SQL',
      'statements',
      'Python code',
      'signals',
    ),
    physicalProperties: properties(plain.physicalProperties, 'physical properties'),
    sessionProperties: properties(plain.sessionProperties, 'session properties'),
    stamp: plain.stamp && noting(plain.stamp, saltPlaceholders(plain.stamp, salt), 'stamp'),
    audits: plain.audits.map(({ custom, ...use }) => ({
      ...use,
      ...(custom && {
        custom: { ...custom, scope: noting(custom.scope, saltScope(custom.scope, salt), 'audits') },
      }),
    })),
  };
  return { model: secretAspects.length > 0 ? model : plain, secretAspects };
}
