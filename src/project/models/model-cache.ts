import { digest } from '../../core/digest.ts';
import { escapeRegExp } from '../../core/mask.ts';
import { type Cached, withProjectCache } from '../../core/project-cache.ts';
import { readTextFile } from '../files/text-file.ts';
import { attempt } from '../problems.ts';
import { isFromEnvironment } from '../yaml/file.ts';
import { seedOf } from './kinds/model-kinds.ts';
import type { ExternalModel, Model } from './model.ts';
import { type ModelDraft, readModelFile, type SharedInputs } from './read.ts';
import { rememberCanonicalQuery } from './reads.ts';
import { variableValue } from './scope.ts';

type Found = (ModelDraft | ExternalModel)[];

/** `inputs` are all that the value depends on besides the model and the config. */
export type CachedForModel<Value> = (model: Model, inputs: unknown, compute: () => Value) => Value;

/** For each model that is just as the cache has it, a digest of all that it was read from. */
const origins = new WeakMap<Model, string>();

/** Gives `use` a reader of SQL model files that parses only those which changed since the last command. */
export function withModelCache<T>(shared: SharedInputs, use: (read: (file: string) => Found) => T): T {
  const { root } = shared.config;
  const { key, mayHoldSecret } = cacheTerms(shared);
  return withProjectCache('models', root, (cached: Cached<Found>) =>
    use((file) => {
      const text = readTextFile(root, file);
      const read = (): Found => readModelFile(file, text, shared);
      if (key === undefined || mayHoldSecret(text)) return read();
      const origin = digest(`${key} ${file}\n${text}`);
      const found = cached(origin, read, (entries) => entries.every(isSelfContained));
      for (const entry of found) {
        if (!('model' in entry) || !isSelfContained(entry)) continue;
        rememberCanonicalQuery(entry.model, entry.canonical);
        origins.set(entry.model, `${origin} ${entry.model.key}`);
      }
      return found;
    }),
  );
}

/** Keeps what is worked out from each of a project's models, for as long as the model itself is kept. */
export function withModelFacts<Value, T>(
  name: string,
  root: string,
  use: (cached: CachedForModel<Value>) => T,
): T {
  return withProjectCache(name, root, (cached: Cached<Value>) =>
    use((model, inputs, compute) => {
      const origin = origins.get(model);
      return origin === undefined ? compute() : cached([origin, inputs], compute);
    }),
  );
}

/**
 * `key` covers all that reading a model takes from outside its file, apart from the environment. SQL gets a variable
 * only by naming it, so what names none from there holds no secret. With no key, every model might.
 */
function cacheTerms({ config, defaults, audits }: SharedInputs): {
  key: string | undefined;
  mayHoldSecret(text: string): boolean;
} {
  const variables = [...config.variables];
  const secrets = variables.filter(([, value]) => isFromEnvironment(value)).map(([name]) => name);
  const mention = new RegExp(secrets.map(escapeRegExp).join('|'), 'i');
  const mayHoldSecret = (text: string): boolean => secrets.length > 0 && mention.test(text);
  const sharedSql = JSON.stringify([defaults, [...defaults.properties], [...audits], config.jinjaMacros]);
  const readsEnvironment =
    mayHoldSecret(sharedSql) ||
    [config.yaml, config.gatewayYaml].some((yaml) => isFromEnvironment(yaml.at('model_defaults'))) ||
    [...audits.values()].some(({ query }) => query.foreign);
  if (readsEnvironment) return { key: undefined, mayHoldSecret };
  const values = variables.map(([name, value]) => ({
    name,
    value: secrets.includes(name) ? undefined : attempt([], () => variableValue(value)),
  }));
  const { catalog, gateway, inferNames, timeColumnFormat } = config;
  // As text, since macros see the order of a mapping's keys.
  const settings = JSON.stringify([values, catalog, gateway, inferNames, timeColumnFormat]);
  return { key: digest([sharedSql, settings]), mayHoldSecret };
}

/** A seed has the digest of another file, and whether an end is after the start may depend on the day. */
function isSelfContained(entry: Found[number]): boolean {
  return !('model' in entry) || (!seedOf(entry.model.kind) && entry.model.schedule.end === undefined);
}
