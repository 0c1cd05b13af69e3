import { onGateway } from '../core/command-text.ts';
import { UserError } from '../core/errors.ts';
import type { Progress } from '../core/progress.ts';
import type { Row } from '../core/trino/trino.ts';
import { requireEnvironment } from '../engine/prepare/goals.ts';
import { unappliedSemantics } from '../engine/prepare/layer-plan.ts';
import { type Published, publishedOf } from '../engine/published.ts';
import { warnOfBrokenKeys } from '../engine/semantic-keys.ts';
import { compileForTables } from '../engine/semantic-reads.ts';
import { withStore } from '../engine/state/open-state.ts';
import type { State } from '../engine/state/state-store.ts';
import { hasSameRows } from '../engine/warehouse/iceberg-snapshots.ts';
import { requireLatestStore } from '../engine/warehouse/receipt.ts';
import { requireViewsInPlace } from '../engine/warehouse/view-drift.ts';
import type { Workspace } from '../engine/workspace.ts';
import { askedGateway, type Config } from '../project/config/config.ts';
import { answerPages } from '../semantic/answer.ts';
import type { CompiledQuery } from '../semantic/compile.ts';
import type { SemanticLayer } from '../semantic/layer.ts';
import { readDrafts } from '../semantic/read/files.ts';

/** The answer is already printed, so the user waits only for a warning. */
const SCAN_SECONDS = 2;

/** The environment's applied semantic layer, with a note of the edits that it lacks. */
export async function readPublished(
  config: Config,
  environment: string,
  progress: Progress,
): Promise<Published & { readonly state: State }> {
  const state = await withStore(config, (store) => store.read());
  requireEnvironment(state, environment, config.defaultEnvironment);
  const published = publishedOf(state, environment) as Published;
  const { drafts, problems } = readDrafts(config);
  const edited = [
    ...problems.flatMap(({ place }) => place?.file ?? []),
    ...unappliedSemantics(state, drafts, environment),
  ];
  const plan = `\`ldk plan${environment === config.defaultEnvironment ? '' : ` ${environment}`}\``;
  if (published.layer.models.length === 0) {
    throw new UserError(`${environment} has no semantic models.`, {
      code: 'no-semantic-layer',
      fix:
        edited.length > 0
          ? `Run ${plan}.`
          : `Add a \`kind: semantic\` file under models/semantics/, and run ${plan}.`,
    });
  }
  if (edited.length > 0) {
    const more = edited.length > 1 ? ' and others' : '';
    progress.note(
      `Using the applied semantic layer. Edits to ${edited[0]}${more} wait for ${onGateway(plan, askedGateway(config))}.`,
    );
  }
  return { ...published, state };
}

interface Question {
  readonly environment: string;
  /** The one that `layer` was published from. */
  readonly state: State;
  readonly layer: SemanticLayer;
  readonly compile: (layer: SemanticLayer) => CompiledQuery;
}

/** Refuses if the cluster does not serve what state says. */
export async function prepareQuery(
  { config, trino, store, nodes }: Pick<Workspace, 'config' | 'trino' | 'store' | 'nodes'>,
  { environment, state, layer, compile }: Question,
): Promise<CompiledQuery> {
  const site = { config, state, nodes: await nodes?.(), hasSameRows: hasSameRows.bind(undefined, trino) };
  const [compiled] = await Promise.all([
    compileForTables(site, layer, compile),
    // An outdated state would answer from tables that are no longer the published ones.
    config.remote ? requireLatestStore(trino, store) : requireViewsInPlace(trino, store.read, environment),
  ]);
  return compiled;
}

/** Gives `use` the pages of the answer, and then warns of keys that the data breaks. */
export async function answerQuery(
  workspace: Workspace,
  question: Question,
  use: (pages: AsyncIterable<readonly Row[]>) => Promise<void>,
): Promise<void> {
  const { config, trino, progress } = workspace;
  const { layer } = question;
  const compiled = await prepareQuery(workspace, question);
  await use(answerPages(trino, compiled));
  if (compiled.rollups.length > 0)
    progress.note(`Read from the rollup ${compiled.rollups.join(' and the rollup ')}.`);
  // A key that no join relied on has not been checked. Another cluster's tables may be too large to scan twice.
  // A scan's warning quotes a key, which a policy may hide, and a scan would undo what a rollup saves.
  const mayScan = !config.remote && layer.viewer === undefined && compiled.rollups.length === 0;
  for (const model of layer.models.filter(({ table }) => compiled.reads.includes(table))) {
    const scanned = mayScan && (await warnOfBrokenKeys(workspace, layer, model, SCAN_SECONDS));
    if (!scanned) for (const warning of model.keyWarnings ?? []) progress.warn(warning);
  }
}
