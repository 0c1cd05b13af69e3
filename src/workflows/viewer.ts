import { unsupported } from '../core/errors.ts';
import type { Config } from '../project/config/config.ts';
import type { SemanticLayer } from '../semantic/layer.ts';

/** The layer for whoever gave `name` with `--as`, or with its equivalent. */
export async function layerFor(
  config: Config,
  layer: SemanticLayer,
  name: string | undefined,
): Promise<SemanticLayer> {
  const hook = config.yaml.at('heimdall', 'after_authorize');
  if (hook.value) throw unsupported('after_authorize', hook.place);
  return { ...layer, viewer: name || undefined };
}
