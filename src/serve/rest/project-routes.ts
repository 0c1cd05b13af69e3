import { type Context, Hono } from 'hono';
import * as z from 'zod';
import type { Meta } from '../../semantic/layer.ts';
import { listGroups, listModels, type Member, type QueryableModel } from '../../semantic/members.ts';
import { groupOf, refuseGroups } from '../http/group.ts';
import { fields, sendJson, urlParameters } from '../http/json.ts';
import { logicalType } from '../logical-type.ts';
import { aboutOf } from '../overview/about.ts';
import { activityOf } from '../overview/activity.ts';
import type { Facts } from '../overview/facts.ts';
import { withoutErrorText } from '../overview/group-facts.ts';
import { graphOf } from '../overview/lineage.ts';
import { resolveTable } from '../overview/model-detail.ts';
import { qualityOf } from '../overview/quality.ts';
import type { Service } from '../service.ts';
import { API_PATH } from './links.ts';

const STARTING_POINTS = {
  self: { href: API_PATH },
  openapi: { href: '/openapi.json' },
  semantic: { href: `${API_PATH}/metadata/semantic` },
};

const readFilter = fields({ model: z.string().optional() }, '?model=schema.table');

/** What the project holds and what has happened to it. None of these needs the cluster. */
export function projectRoutes({ backend, facts: loadFacts }: Service): Hono {
  const byModel = (view: (facts: Facts, model: string | undefined) => object) => async (c: Context) => {
    const { model } = readFilter(urlParameters(c));
    const facts = await loadFacts();
    return sendJson(c, view(facts, model === undefined ? undefined : resolveTable(facts, model)));
  };
  return new Hono()
    .get('/', (c) => sendJson(c, { _links: STARTING_POINTS }))
    .get('/metadata', async (c) => {
      const facts = groupOf(c) === undefined ? await loadFacts() : withoutErrorText(await loadFacts());
      const lineage = graphOf(facts);
      return sendJson(c, { ...aboutOf(facts, lineage), lineage });
    })
    .get('/metadata/semantic', async (c) => {
      const { layer } = await backend.current();
      return sendJson(c, { models: listModels(layer).map(describeModel), groups: listGroups(layer) });
    })
    .use('/quality/*', refuseGroups)
    .use('/activity/*', refuseGroups)
    .get('/quality', byModel(qualityOf))
    .get(
      '/quality/checks',
      byModel((facts, model) => ({ checks: qualityOf(facts, model).checks })),
    )
    .get(
      '/activity/plans',
      byModel((facts, model) => ({
        plans: activityOf(facts, { model }).filter(({ command }) => command !== 'run'),
      })),
    )
    .get(
      '/activity/runs',
      byModel((facts, model) => ({ runs: activityOf(facts, { command: 'run', model }) })),
    )
    .get(
      '/activity/models',
      byModel((facts, model) => ({ models: activityOf(facts, { model }).flatMap(({ loads }) => loads) })),
    );
}

function describeModel({
  name,
  kind,
  meta,
  dependsOn,
  members,
  joins,
  defaultGranularity,
}: QueryableModel): object {
  return {
    name,
    kind: kind.toUpperCase(),
    ...describeMeta(meta),
    depends_on: dependsOn,
    default_granularity: defaultGranularity,
    columns: members.map(describeMember),
    joins,
  };
}

function describeMember({ name, role, type, meta, kind, granularities, primaryKey }: Member): object {
  return {
    name,
    kind: role.toUpperCase(),
    ltype: logicalType(type),
    type,
    aggregation: kind,
    granularities,
    primary_key: primaryKey,
    ...describeMeta(meta),
  };
}

function describeMeta({ aiContext, ...meta }: Meta): object {
  return { ...meta, ai_context: aiContext };
}
