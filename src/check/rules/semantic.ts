import { asObstacle } from '../../cluster/open-runtime.ts';
import { UserError } from '../../errors.ts';
import type { Fault } from '../../project/fault.ts';
import { attempt } from '../../project/problems.ts';
import { analyseLayer } from '../../semantic/build/analyse.ts';
import { assumedColumns } from '../../semantic/build/assumed-columns.ts';
import { buildLayer, wrappedModels } from '../../semantic/build/build-layer.ts';
import { structureWarnings, wholeNumberDivisions } from '../../semantic/build/warnings.ts';
import type { Column } from '../../sql/names.ts';
import { count } from '../../words.ts';
import type { Facts } from '../facts.ts';
import { faultOf, type Rule, Skip, verdict } from '../rule.ts';
import type { Sources } from '../sources.ts';

export const semanticNames: Rule = {
  name: 'semantic-names',
  async check(facts) {
    const sources = await readable(facts);
    const { models, metrics } = sources.drafts;
    const found = `${count(models.length, 'semantic model')} and ${count(metrics.length, 'metric')}`;
    return verdict(faultsInNames(sources), `The names and joins of ${found} fit together.`);
  },
};

export const semanticColumns: Rule = {
  name: 'semantic-columns',
  async check(facts) {
    const sources = await readable(facts);
    const { project, drafts } = sources;
    if (faultsInNames(sources).some(({ status }) => status === 'fail'))
      throw new Skip('semantic-names must pass first.');
    const { trino } = await facts.cluster();
    if (drafts.models.length === 0) return verdict([], 'The project has no semantic models.');
    const { projectColumns } = await import('../../engine/project-columns.ts');
    const columnsOf = projectColumns(trino, project);
    const columns = new Map<string, readonly Column[]>();
    for (const { dependsOn } of drafts.models) {
      const found = await columnsOf(dependsOn.name);
      if (!found)
        throw new Skip(`Trino cannot give the columns of ${dependsOn.name}.`, {
          blocked: true,
          fix: '`ldk plan` says why.',
        });
      columns.set(dependsOn.name, found);
    }
    const wrapped = wrappedModels(drafts, project.models, (key) => columns.get(key) ?? []);
    const layer = await (async () => analyseLayer(trino, buildLayer(drafts, wrapped), wrapped))().catch(
      asObstacle,
    );
    const faults = layer instanceof UserError ? [faultOf(layer)] : wholeNumberDivisions(layer);
    return verdict(faults, 'Trino accepts every dimension, measure, segment and join.');
  },
};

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
