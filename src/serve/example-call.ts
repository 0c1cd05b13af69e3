import { UserError } from '../core/errors.ts';
import { compileQuery } from '../semantic/compile.ts';
import type { SemanticLayer } from '../semantic/layer.ts';
import { listModels, metricsFirst, type QueryableModel } from '../semantic/members.ts';
import { metricQuery } from '../semantic/metric-query.ts';
import { TOKEN_VARIABLE } from './access.ts';
import { API_PATH, QUERY_PATH } from './rest/links.ts';

/** A shell command that gets a first answer from this project. Names in the layer need no escaping. */
export function exampleCall(url: string, layer: SemanticLayer, needsToken: boolean): string {
  const curl = needsToken ? `curl -H "Authorization: Bearer $${TOKEN_VARIABLE}"` : 'curl';
  const model = metricsFirst(listModels(layer)).find((each) => canAsk(layer, each));
  if (!model) return `${curl} '${url}${API_PATH}/metadata'`;
  if (model.kind === 'metric') return `${curl} '${url}${QUERY_PATH}/metric/${model.name}?wait=true'`;
  return `${curl} '${url}${QUERY_PATH}/semantic/rest?wait=true' -d '${JSON.stringify({ query: countOf(model) })}'`;
}

/** A model with access policies, for one, refuses every query. */
function canAsk(layer: SemanticLayer, model: QueryableModel): boolean {
  try {
    const query = model.kind === 'metric' ? metricQuery(layer, model.name, {}) : countOf(model);
    compileQuery(layer, query, { now: Date.now() });
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

function countOf({ name }: QueryableModel): { measures: string[] } {
  return { measures: [`${name}.count`] };
}
