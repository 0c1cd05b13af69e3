import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { queryLineage } from '../../src/core/sql/lineage/query-lineage.ts';
import { tableKey } from '../../src/core/sql/names.ts';
import { afterLoad } from '../../src/engine/apply/job.ts';
import { defineModel } from '../../src/engine/plan/definition.ts';
import { findDue } from '../../src/engine/plan/due.ts';
import { ALL_TIME } from '../../src/engine/plan/intervals.ts';
import { frozenUntil, planRelease } from '../../src/engine/plan/plan.ts';
import { formerKeysOf, renamedTables } from '../../src/engine/plan/renames.ts';
import { COLLECTIONS } from '../../src/engine/state/state-store.ts';
import { keepsHistory, rulesOf } from '../../src/project/models/kinds/model-kinds.ts';
import { sampleQuery } from '../../src/project/models/reads.ts';
import { loadProject } from '../../src/project/project.ts';

export const march = (day: number, hour = 0) => Date.UTC(2026, 2, day, hour);
export const clockAt = (executionTime: number) => ({ executionTime, ignoreCron: false, range: ALL_TIME });

/** Reads models, given as `[header, query]` by table name in the schema `s`. */
export async function readModels(models: Record<string, readonly [string, string]>) {
  const root = mkdtempSync(join(tmpdir(), 'ldk-models-'));
  mkdirSync(join(root, 'models'));
  for (const [name, [header, query]] of Object.entries(models)) {
    writeFileSync(join(root, 'models', `${name}.sql`), `MODEL (name s.${name}, ${header});\n${query}`);
  }
  return loadProject(root).finally(() => rmSync(root, { recursive: true }));
}

/** In place of Trino's answer. A star over a source gives `d` and `n`. */
function columnsOf(model, config, tables) {
  const outputs = model.columns ?? queryLineage(sampleQuery(model, config), tables).outputs;
  return [...outputs, ...(rulesOf(model.kind).columns.added ?? [])]
    .flatMap(({ name }) => name ?? ['d', 'n'])
    .map((name) => ({ name, type: 'integer' }));
}

/** State that moves as it would if every plan were applied, with no cluster. */
export function simulatedState() {
  const state = Object.fromEntries(COLLECTIONS.map((name) => [name, new Map()]));
  const owner = { projectId: 'abcd1234', stateId: 'state', writing: false };
  return {
    state,
    /** Of a project, or of what `readModels` takes. */
    async plan(models, { environment = 'prod', day = 5, range = ALL_TIME } = {}) {
      const project = 'config' in models ? models : await readModels(models);
      const definitions = project.models.map((model) =>
        defineModel(model, project.config, state.fixtures, environment),
      );
      const none = { taken: new Set(), detach: new Set(), restate: new Map() };
      return planRelease({
        ...none,
        state,
        owner,
        environment,
        definitions,
        config: project.config,
        clock: { ...clockAt(march(day)), range },
      });
    },
    /** What a run would load. `selected` and `forced` are model keys. */
    due({
      environment = 'prod',
      day = 5,
      hour = 0,
      range = ALL_TIME,
      selected = undefined,
      forced = [],
    } = {}) {
      const applied = state.environments.get(environment);
      return findDue({
        state,
        environment: applied,
        clock: { ...clockAt(march(day, hour)), range },
        now: march(day, hour),
        selected: new Set(selected ?? Object.keys(applied.release)),
        forced: new Set(forced),
      });
    },
    load(table, load) {
      state.tables.set(tableKey(table), afterLoad(state.tables.get(tableKey(table)), load));
    },
    apply({ models, request, renames }) {
      for (const [key, table] of renamedTables(state, renames, request.environment))
        state.tables.set(key, table);
      const release = {};
      const tables = { catalog: 'lakehouse', columnsOf: (name) => release[tableKey(name)]?.columns };
      for (const planned of models) {
        const { definition, placement, inputs, version, loads } = planned;
        const { key, name, kind } = definition.model;
        const { table, action, source } = placement;
        state.definitions.set(definition.id, definition);
        const columns = placement.columns ?? columnsOf(definition.model, request.config, tables);
        const formerKeys = formerKeysOf(key, planned.deployed, renames);
        release[key] = { name, definition: definition.id, inputs, version, table, columns, formerKeys };
        if (!table) continue;
        const fresh = {
          intervals: [],
          reached: 0,
          ...source,
          name: table,
          model: key,
          columns,
          complete: true,
          keepsHistory: keepsHistory(kind),
        };
        const loaded = loads.reduce(afterLoad, state.tables.get(tableKey(table)) ?? fresh);
        state.tables.set(tableKey(table), source ? { ...loaded, frozenUntil: frozenUntil(planned) } : loaded);
        if (action === 'create') state.builds.set(inputs, { table, columns });
      }
      state.environments.set(request.environment, { name: request.environment, release });
    },
  };
}
