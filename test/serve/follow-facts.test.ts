import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { followFacts } from '../../src/serve/follow-facts.ts';
import { projectAt } from '../support/project-folder.ts';
import { appliedFacts } from './overview/applied-project.ts';

test('polling opens the store only after a change, and not at each step of a running command', async () => {
  const { facts, record } = await appliedFacts();
  let state = { ...facts.state };
  const withStore = vi.fn((work) => work({ read: async () => state, qualityHistory: async () => [] }));
  const follow = followFacts({
    config: facts.config,
    environment: 'prod',
    state: async () => state,
    withStore,
  });
  const afterWrite = () => {
    state = { ...state };
    return follow();
  };
  expect(await follow()).toBe(await follow());
  record('run', undefined, {}, { startedAt: Date.now() });
  expect((await afterWrite()).running).toBe(1);
  expect((await afterWrite()).state).toBe(state);
  expect(withStore).toHaveBeenCalledTimes(2);
  state.history.get('1').end = { at: Date.now(), outcome: 'success' };
  expect((await afterWrite()).running).toBeUndefined();
  expect(withStore).toHaveBeenCalledTimes(3);
});

test('what would stop a plan before it is recorded is a fault, and hides no model', async () => {
  const { facts } = await appliedFacts();
  const { config, state } = facts;
  const withStore = (work) => work({ read: async () => state, qualityHistory: async () => [] });
  const follow = followFacts({ config, environment: 'prod', state: async () => state, withStore });
  const project = projectAt(config.root);
  expect((await follow()).fileFault).toBeUndefined();
  project.write({ 'tests/test_total.yaml': 'test_total: [' });
  expect((await follow()).fileFault?.place.file).toBe('tests/test_total.yaml');
  project.remove('tests');
  appendFileSync(join(config.root, 'config.yaml'), '\nlinter: { enabled: true, rules: [nomissingaudits] }\n');
  const { fileFault, files } = await follow();
  expect(fileFault?.details[0]).toContain('nomissingaudits');
  expect(files?.models).toHaveLength(4);
});
