import * as z from 'zod';
import { firstBuild, inEnvironment } from '../../core/command-text.ts';
import { EMPTY_LAYER } from '../../semantic/layer.ts';
import { listModels, metricsFirst, type QueryableModel, type Role } from '../../semantic/members.ts';
import { aboutOf } from '../overview/about.ts';
import { withoutErrorText } from '../overview/group-facts.ts';
import { pageOf } from './output.ts';
import { defineTool, keys, paging, READS_ONLY } from './tool.ts';

export const about = defineTool({
  name: 'about',
  title: 'About this data product',
  description:
    'Start here. Describes the project, counts its models by state, and lists the metrics and semantic models ' +
    'with the exact names of their measures, dimensions and segments, which the `data` tool takes. ' +
    'It sends no query to Trino.',
  input: keys({
    search: z
      .string()
      .max(200)
      .optional()
      .describe('Only the metrics and semantic models that have this text in a name or a description.'),
    ...paging(100, 500),
  }),
  annotations: READS_ONLY,
  async answer({ search = '', ...window }, { backend, facts }) {
    const current = await backend.published();
    const all = listModels(current?.layer ?? EMPTY_LAYER);
    const found = all.filter((model) => mentions(model, search.toLowerCase()));
    const { items, nextOffset } = pageOf(metricsFirst(found).map(describe), window);
    const note = current
      ? 'There is no semantic layer, so `data` has nothing to query. It takes `kind: semantic` files and `ldk plan`.'
      : `No plan has been applied yet. Ask the user to run ${firstBuild(backend.environment)}.`;
    return {
      ...aboutOf(backend.askedAs ? withoutErrorText(await facts()) : await facts()),
      ...(all.length === 0 && { note: inEnvironment(note, backend.environment) }),
      semanticModels: items,
      nextOffset,
    };
  },
});

function mentions(model: QueryableModel, text: string): boolean {
  return [model, ...model.members].some(({ name, meta }) =>
    `${name} ${meta.description ?? ''}`.toLowerCase().includes(text),
  );
}

function describe(model: QueryableModel): object {
  const having = (role: Role): object[] | undefined => {
    const own = model.members.filter((member) => member.role === role);
    if (own.length === 0) return undefined;
    return own.map((member) => ({
      name: `${model.name}.${member.name}`,
      type: member.type,
      aggregation: member.kind,
      granularities: member.granularities?.join(' '),
      ...member.meta,
    }));
  };
  return {
    name: model.name,
    kind: model.kind,
    ...model.meta,
    table: model.dependsOn,
    defaultGranularity: model.defaultGranularity,
    measures: having('measure'),
    dimensions: having('dimension'),
    segments: having('segment'),
    joins: model.joins.length > 0 ? model.joins : undefined,
  };
}
