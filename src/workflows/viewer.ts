import { UserError } from '../core/errors.ts';
import type { Config } from '../project/config/config.ts';
import type { Yaml } from '../project/yaml/file.ts';
import { text } from '../project/yaml/schema.ts';
import type { SemanticLayer } from '../semantic/layer.ts';

const ROLE_TAG = 'roles:id:';

const hookName = text.refine(
  (written) => /^[\w.]+:\w+$/.test(written),
  'must name a function, as in plugins.auth_ext:resolve_user_groups',
);

/** The layer for whoever gave `name` with `--as`, or with its equivalent. */
export async function layerFor(
  { root, yaml }: Config,
  layer: SemanticLayer,
  name: string | undefined,
): Promise<SemanticLayer> {
  // The second is its older place.
  const hook = [yaml.at('after_authorize'), yaml.at('heimdall', 'after_authorize')].find(
    ({ value }) => value,
  );
  return { ...layer, viewer: hook ? await authorize(root, hook, tagsOf(name)) : name || undefined };
}

/** As the platform would give them. */
function tagsOf(names: string = ''): string[] {
  return names
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean)
    .map((each) => (each.includes(':') ? each : ROLE_TAG + each));
}

async function authorize(root: string, hook: Yaml, tags: readonly string[]): Promise<string> {
  const [module, name] = hook.parse(hookName).split(':');
  const { pythonFor } = await import('../project/python/child.ts');
  return pythonFor(root)
    .call<string>('authorize', { module, function: name, tags })
    .catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(`after_authorize failed: ${error.message}`, {
        ...error,
        ...(!error.place && { place: hook.place, fix: 'Check that it names a function of this project.' }),
      });
    });
}
