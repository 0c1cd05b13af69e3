import { isDeepStrictEqual } from 'node:util';
import { mapAtOnce } from '../../../core/at-once.ts';
import { asUserError, UserError } from '../../../core/errors.ts';
import type { Column } from '../../../core/sql/names.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import { count } from '../../../core/words.ts';
import type { Fault } from '../../../project/fault.ts';
import { attempt } from '../../../project/problems.ts';
import { analyseLayer } from '../../../semantic/build/analyse.ts';
import { assumedColumns } from '../../../semantic/build/assumed-columns.ts';
import { buildLayer, wrappedModels } from '../../../semantic/build/build-layer.ts';
import { structureWarnings, wholeNumberDivisions } from '../../../semantic/build/warnings.ts';
import type { SemanticLayer } from '../../../semantic/layer.ts';
import type { Facts } from '../facts.ts';
import { faultOf, type Rule, Skip, verdict } from '../rule.ts';
import type { Sources } from '../sources.ts';

const DESCRIBED_AT_ONCE = 16;

export const semanticNames: Rule = {
  name: 'semantic-names',
  finds: 'A missing model, measure or join path. What only Vulcan refuses is a warning.',
  async check(facts) {
    const sources = await readable(facts);
    const { models, metrics } = sources.drafts;
    const found = `${count(models.length, 'semantic model')} and ${count(metrics.length, 'metric')}`;
    return verdict(faultsInNames(sources), `The names and joins of ${found} fit together.`);
  },
};

export const semanticColumns: Rule = {
  name: 'semantic-columns',
  finds: 'Semantic SQL that Trino rejects. A whole-number division is a warning.',
  async check(facts) {
    const sources = await readable(facts);
    const { trino } = await facts.cluster();
    if (sources.drafts.models.length === 0) return verdict([], 'The project has no semantic models.');
    const layer = await analysed(trino, sources).catch(asUserError);
    if (!(layer instanceof UserError))
      return verdict(
        wholeNumberDivisions(layer),
        'Trino accepts every dimension, measure, segment and join.',
      );
    const failures = faultsInNames(sources).filter(({ status }) => status === 'fail');
    if (failures.some(({ place }) => isDeepStrictEqual(place, layer.place)))
      throw new Skip('semantic-names must pass first.');
    return verdict([faultOf(layer)], '');
  },
};

/** The layer that a plan of the files would apply. */
async function analysed(trino: Trino, { project, drafts }: Sources): Promise<SemanticLayer> {
  const { projectColumns } = await import('../../../engine/project-columns.ts');
  const columnsOf = projectColumns(trino, project);
  const columns = new Map<string, readonly Column[]>();
  const keys = Object.keys(wrappedModels(drafts, project.models, () => []));
  // Those that are asked about at once share a statement.
  await mapAtOnce(keys, DESCRIBED_AT_ONCE, columnsOf);
  for (const key of keys) {
    const found = await columnsOf(key);
    if (!found)
      throw new Skip(`Trino cannot give the columns of ${key}.`, {
        blocked: true,
        fix: '`ldk plan` says why.',
      });
    columns.set(key, found);
  }
  const wrapped = wrappedModels(drafts, project.models, (key) => columns.get(key) ?? []);
  return analyseLayer(trino, buildLayer(drafts, wrapped), wrapped);
}

async function readable(facts: Facts): Promise<Sources> {
  const sources = await facts.sources();
  if (sources.problems.length > 0) throw new Skip('Some files cannot be read.');
  return sources;
}

function faultsInNames({ project: { models, config }, drafts }: Sources): Fault[] {
  const problems: UserError[] = [];
  const warnings = attempt(problems, () => {
    const wrapped = wrappedModels(drafts, models, assumedColumns(drafts, models));
    return structureWarnings(buildLayer(drafts, wrapped), config);
  });
  return warnings ?? problems.map(faultOf);
}
