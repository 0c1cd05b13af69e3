import { formatPlace, UserError } from '../../core/errors.ts';
import type { Step } from '../../core/progress.ts';
import { describeQuery } from '../../core/trino/describe.ts';
import { type Describe, describeTogether } from '../../core/trino/describe-together.ts';
import { count } from '../../core/words.ts';
import { isEmbedded, seedOf } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { type Binding, bind, resolver } from '../bindings.ts';
import { runModelTasks } from '../model-tasks.ts';
import type { Plan, PlannedModel } from '../plan/plan.ts';
import { isSurelyValid, validateAudits } from '../quality/audits.ts';
import { catalogConnectors } from '../warehouse/warehouse.ts';
import type { Workspace } from '../workspace.ts';
import { describeModel, type Shape, trialMoment } from './shapes.ts';
import { requireWholeWindows } from './windows/window-faults.ts';

const DESCRIBED_PER_TASK = 4;

/** Has Trino check all that the plan changes, writing nothing. Gives the shape of every model, by key. */
export async function validatePlan(
  workspace: Workspace,
  plan: Plan,
  step: Step,
): Promise<Map<string, Shape>> {
  const { trino, config } = workspace;
  const { state, clock } = plan.request;
  const changing = plan.models.filter(needsValidation);
  const models = changing.map(({ definition }) => definition.model);
  warnOfChangedValues(workspace, changing);
  const proven = new Set([...state.tables.values()].map(({ name }) => name.catalog));
  if (models.some(({ name }) => !proven.has(name.catalog))) await requireIcebergCatalogs(workspace, models);
  const shapes = new Map<string, Shape>();
  const bindings = new Map<string, Binding>();
  for (const {
    definition: { model },
    placement,
  } of plan.models) {
    if (placement.action !== 'keep') continue;
    shapes.set(model.key, { columns: placement.columns });
    bindings.set(model.key, bind(model, placement, state));
  }
  const site = { bindings, config };
  // Another cluster may be slow to find each table, and would then look for them one after another.
  const describeOne: Describe = workspace.remote
    ? (query) => describeQuery(trino, query)
    : describeTogether(trino, config.concurrentTasks);
  let done = 0;
  const describe = async ({ definition: { model }, placement }: PlannedModel): Promise<void> => {
    // A seed that is already loaded has nothing for Trino to check.
    if (placement.action !== 'keep' || !seedOf(model.kind)) {
      const shape = await describeModel(describeOne, model, site, clock.executionTime);
      if (placement.action !== 'keep') {
        for (const warning of shape.seed?.warnings ?? []) workspace.progress.warn(warning);
        shapes.set(model.key, shape);
        bindings.set(model.key, { model, columns: shape.columns, hidesColumns: false });
      }
    }
    done += 1;
    step.update(`${done}/${changing.length}`);
  };
  const concurrentTasks = config.concurrentTasks * (workspace.remote ? 1 : DESCRIBED_PER_TASK);
  await checkEach(
    { ...workspace, config: { ...config, concurrentTasks } },
    changing,
    describe,
    ({ reads }) => reads,
  );
  // One that only loads is checked too: its source's types may have changed, or an older ldk applied it.
  const windowed = plan.models.filter(
    (each) => each.loads.length > 0 || (needsValidation(each) && !plan.request.restoring),
  );
  await checkEach(workspace, windowed, async ({ definition: { model } }) => {
    const shape = shapes.get(model.key);
    if (shape) await requireWholeWindows(trino, model, site, shape);
  });
  const audited = changing.filter(({ definition }) => definition.model.audits.length > 0);
  await checkEach(workspace, audited, ({ definition: { model } }) => {
    const moment = trialMoment(model, 'auditing', clock.executionTime);
    const audits = model.audits.filter((use) => !isSurelyValid(use, shapes.get(model.key)?.columns ?? []));
    return validateAudits({
      trino,
      config,
      model: { ...model, audits },
      moment,
      resolve: resolver(site, moment),
    });
  });
  return shapes;
}

/** One warning for all, since a project of another dialect may have hundreds. */
function warnOfChangedValues({ progress }: Workspace, changing: readonly PlannedModel[]): void {
  const [first, ...others] = changing.flatMap(({ definition: { model }, placement }) =>
    (placement.action === 'keep' ? [] : (model.query?.foreign?.changedValues ?? [])).map(
      ({ line, effect }) =>
        `${formatPlace({ file: model.place.file, ...(line && { line }) })}: On Trino, ${effect}.`,
    ),
  );
  if (!first) return;
  const more = others.length > 0 ? ` Translation may change ${count(others.length, 'more value')}.` : '';
  progress.warn(`${first}${more} \`ldk check\` gives each line and a safe spelling.`);
}

/** Throws the first failure. */
async function checkEach(
  workspace: Workspace,
  models: readonly PlannedModel[],
  check: (planned: PlannedModel) => Promise<void>,
  waitsFor: (model: Model) => readonly string[] = () => [],
): Promise<void> {
  const tasks = models.map((planned) => {
    const { model } = planned.definition;
    return { key: model.key, after: waitsFor(model), run: () => check(planned) };
  });
  const [failure] = (await runModelTasks(workspace, tasks)).failures;
  if (failure) throw failure.error;
}

/** A model that keeps its table is checked too when a parent changed, since a new column can clash with its names. */
export function needsValidation({ placement, change, inputs, deployed }: PlannedModel): boolean {
  return placement.action !== 'keep' || change.category !== undefined || inputs !== deployed?.inputs;
}

async function requireIcebergCatalogs({ trino, remote }: Workspace, models: readonly Model[]): Promise<void> {
  const connectors = await catalogConnectors(trino);
  const misplaced = models.find(
    ({ name, kind }) => !isEmbedded(kind) && connectors.get(name.catalog) !== 'iceberg',
  );
  if (!misplaced) return;
  const { catalog } = misplaced.name;
  const fault = connectors.has(catalog)
    ? `is a ${connectors.get(catalog)} catalog, not Iceberg`
    : 'the cluster does not have';
  throw new UserError(`${misplaced.key} belongs in the catalog ${catalog}, which ${fault}.`, {
    code: 'catalog-unsuitable',
    place: misplaced.place,
    fix: remote
      ? 'ldk builds Iceberg tables and publishes them as views. Name a catalog of that cluster that holds both.'
      : `Put \`${catalog}: { type: iceberg }\` under \`catalogs:\` in ldk.yaml and run \`ldk up\`, or name another catalog.`,
  });
}
