import { UserError } from '../core/errors.ts';
import { askedGateway, type Config, loadConfig } from '../project/config/config.ts';
import type { Yaml } from '../project/yaml/file.ts';
import { text } from '../project/yaml/schema.ts';
import type { SemanticLayer } from '../semantic/layer.ts';
import { listGroups } from '../semantic/members.ts';

const ROLE_TAG = 'roles:id:';

const hookName = text.refine(
  (written) => /^[\w.]+:\w+$/.test(written),
  'must name a function, as in plugins.auth_ext:resolve_user_groups',
);

/** The layer for whoever gave `name` with `--as`, or with its equivalent. */
export async function layerFor(
  config: Config,
  layer: SemanticLayer,
  name: string | undefined,
): Promise<SemanticLayer> {
  // The hook decides nothing but which policy applies, so a project with none needs no Python.
  if (listGroups(layer).length === 0) return { ...layer, viewer: name || undefined };
  // A server outlives its config, and must not go on without a hook that was added since.
  const { root, yaml } = await loadConfig(config.root, askedGateway(config));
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
