import type { MacroScope, Model } from '../../project/models/model.ts';
import type { PythonCode } from '../../project/models/python-code.ts';
import type { Definition } from '../state/records.ts';
import { metadataOf } from './definition.ts';

/**
 * Without the values of a Python blueprint that may be secrets, which its module gives again when the model runs.
 * They go only now, since the digests are made from them.
 */
export function withoutSecretBindings(definition: Definition): Definition {
  const { model } = definition;
  const hidden = secretBindings(model);
  if (hidden.length === 0) return definition;
  const without = (scope: MacroScope): MacroScope => ({
    ...scope,
    bindings: Object.fromEntries(Object.entries(scope.bindings).filter(([name]) => !hidden.includes(name))),
  });
  const audits = model.audits.map(({ custom, ...use }) => ({
    ...use,
    ...(custom && { custom: { ...custom, scope: without(custom.scope) } }),
  }));
  return {
    ...definition,
    model: { ...model, scope: without(model.scope), audits },
    wholeMetadata: metadataOf(definition),
  };
}

/** Not one that an audit or the kind names: ldk itself writes that into their SQL. */
function secretBindings({ python, query, audits, kind }: Model): string[] {
  const code = python?.code ?? (query?.foreign?.context.code as PythonCode['code'] | undefined) ?? {};
  const names = Object.values(code).flatMap(({ read }) => read?.keys ?? []);
  if (names.length === 0) return names;
  const uses = JSON.stringify([audits, kind]).matchAll(/(?:@\{?|\{\{\s*|var\(\s*\\?['"])(\w+)/gi);
  const named = new Set([...uses].map(([, name = '']) => name.toLowerCase()));
  return names.filter((name) => !named.has(name));
}
