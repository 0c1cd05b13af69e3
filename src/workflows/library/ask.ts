import { runningNodes } from '../../cluster/running-nodes.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { withStore } from '../../engine/state/open-state.ts';
import type { Config } from '../../project/config/config.ts';
import { type Answer, answerQuery } from '../../semantic/answer.ts';
import { compileQuery } from '../../semantic/compile.ts';
import { parseQuery } from '../../semantic/query.ts';
import { prepareQuery, readPublished } from '../query.ts';
import { layerFor } from '../viewer.ts';
import type { AskOptions, AttachOptions } from './api.ts';
import { taskFor } from './task.ts';

/** As `ldk query` does, it gives every row unless the query has a limit. */
export async function askLayer(
  config: Config,
  session: Trino,
  query: object,
  options: AskOptions & AttachOptions,
): Promise<Answer> {
  const { progress, signal } = taskFor(options);
  const environment = environmentFrom(options.environment, config);
  const published = await readPublished(config, environment, progress);
  const layer = await layerFor(config, published.layer, options.as);
  const asked = { limit: Infinity, ...parseQuery(query) };
  const trino = session.withSession({ signal });
  const compiled = await withStore(config, (store) =>
    prepareQuery(
      { config, trino, store, nodes: runningNodes(config.root) },
      {
        environment,
        state: published.state,
        layer,
        compile: (over) => compileQuery(over, asked, { now: Date.now() }),
      },
    ),
  );
  return answerQuery(trino, compiled);
}
