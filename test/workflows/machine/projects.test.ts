import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { run as doctor } from '../../../src/cli/commands/doctor.ts';
import { run as list } from '../../../src/cli/commands/list.ts';
import { run as prune } from '../../../src/cli/commands/prune.ts';
import { writeGeneratedFiles } from '../../../src/cluster/generated-files.ts';
import { newRecord, recordDir, saveRecord } from '../../../src/cluster/record.ts';
import { userDataDir } from '../../../src/core/user-dirs.ts';
import { withJournal } from '../../../src/engine/load/write/journal.ts';
import { listProjects } from '../../../src/workflows/machine/projects.ts';
import { pruneProject } from '../../../src/workflows/machine/prune.ts';
import { scratchProject, setVariable } from '../../support/scratch-project.ts';

let top: string;
let said: string[];

beforeEach(() => {
  top = scratchProject().root;
  said = [];
  mkdirSync(join(top, 'home'));
  setVariable('HOME', join(top, 'home'));
  setVariable('XDG_DATA_HOME', join(top, 'home/.data'));
  setVariable('XDG_CACHE_HOME', join(top, 'home/.cache'));
  setVariable('DOCKER_HOST', `unix://${top}/no-engine.sock`);
});

const context = (more = {}) => ({
  dir: join(top, 'home'),
  yes: true,
  signal: new AbortController().signal,
  progress: { note: (line) => said.push(line), warn: (line) => said.push(line) },
  ...more,
});

/** A stopped project with 2 MB of data and the note of an interrupted load. */
async function register(path: string, { device = undefined, runtime = 'native' } = {}) {
  const root = join(top, path);
  mkdirSync(root, { recursive: true });
  writeFileSync(join(root, 'ldk.yaml'), '');
  const record = await newRecord(root);
  const { projectId: id, folder } = record;
  await saveRecord({
    ...record,
    folder: { ...folder, device: device ?? folder.device },
    launch: { runtime, release: 476, port: 18099, workers: 0, pinned: true },
  });
  await writeGeneratedFiles(root, id, {});
  mkdirSync(join(recordDir(id), 'data'));
  writeFileSync(join(recordDir(id), 'data/rows'), Buffer.alloc(2e6));
  await withJournal(root, (notes) =>
    notes.record({ tag: notes.newTag({ catalog: 'c', schema: 's', table: 't' }) }),
  );
  return {
    root,
    id,
    secret: record.sharedSecret,
    hasData: () => existsSync(join(recordDir(id), 'data/rows')),
  };
}

function move(from: string, path: string) {
  mkdirSync(dirname(join(top, path)), { recursive: true });
  renameSync(from, join(top, path));
  return join(top, path);
}

const loadNotes = () => readdirSync(join(userDataDir(), 'loads'));

test('list shows state, port and size, and a damaged record hides no other', async () => {
  const [kept, gone, damaged] = [await register('w/p/a'), await register('w/p/b'), await register('w/p/c')];
  rmSync(gone.root, { recursive: true });
  writeFileSync(join(recordDir(damaged.id), 'cluster.json'), '{');
  const { json, text } = await list(context());
  const facts = { state: 'stopped', runtime: 'native', version: 476, port: 18099, nodes: [], bytes: 2e6 };
  expect(json).toEqual([
    { projectId: kept.id, path: kept.root, folder: 'present', ...facts },
    { projectId: gone.id, path: gone.root, folder: 'gone', ...facts },
  ]);
  expect(text).toContain(`2.0 MB │ ${gone.root} (gone)`);
  expect(said).toEqual([expect.stringContaining(`${damaged.id}/cluster.json`)]);
});

describe('prune', () => {
  test('takes all of a deleted project and nothing of another, but only with a yes', async () => {
    const kept = await register('w/p/a');
    const notes = loadNotes();
    const gone = await register('w/p/b');
    rmSync(gone.root, { recursive: true });
    await expect(prune(context({ yes: false }), {}, [])).rejects.toMatchObject({ code: 'not-confirmed' });
    expect([said.join(), gone.hasData()]).toEqual([expect.stringContaining(gone.root), true]);
    expect(await prune(context(), {}, [])).toMatchObject({
      text: 'Deleted the data of 1 project (2.0 MB).',
      json: { pruned: [{ projectId: gone.id }], kept: [] },
    });
    expect([existsSync(recordDir(gone.id)), kept.hasData(), loadNotes()]).toEqual([false, true, notes]);
  });

  test.each(['w/p/renamed', 'w/other/a', 'home/deep/down/a'])(
    'keeps one that is now %s, even by id',
    async (path) => {
      const project = await register('w/p/a');
      const movedTo = move(project.root, path);
      expect((await prune(context(), {}, [])).json).toMatchObject({
        pruned: [],
        kept: [{ folder: 'moved', movedTo }],
      });
      await expect(prune(context(), {}, [project.id])).rejects.toThrow(`still exists, in ${movedTo}`);
      expect(project.hasData()).toBe(true);
    },
  );

  test('keeps one that may be in a folder which it could not search, unless given its id', async () => {
    const project = await register('w/p/a');
    const marker = join(move(project.root, 'w/p/b'), '.ldk/project-id');
    rmSync(marker);
    mkdirSync(marker);
    expect((await prune(context(), {}, [])).json).toMatchObject({
      pruned: [],
      kept: [{ folder: 'unreachable', reason: expect.stringContaining('w/p/b could not be searched') }],
    });
    await prune(context(), {}, [project.id]);
    expect(project.hasData()).toBe(false);
  });

  test('keeps one whose parent was renamed, and one that it is run in', async () => {
    const [a, b] = [await register('w/p/q/a'), await register('w/p/b')];
    move(dirname(a.root), 'w/p/r');
    const dir = join(move(b.root, 'far/b'), 'models');
    mkdirSync(dir);
    expect((await prune(context({ dir }), {}, [])).json.kept).toMatchObject([
      { folder: 'moved' },
      { folder: 'moved' },
    ]);
  });

  test('does not take a copy, or a new project in the same place, for the original', async () => {
    const old = await register('w/p/a');
    cpSync(old.root, join(top, 'w/p/copy'), { recursive: true });
    move(old.root, 'home/.Trash/a');
    const fresh = await register('w/p/a');
    const notes = loadNotes();
    expect((await prune(context(), {}, [])).json.pruned).toMatchObject([{ projectId: old.id }]);
    expect([old.hasData(), fresh.hasData(), loadNotes()]).toEqual([false, true, notes]);
  });

  test('takes one that was on another disk only by its id', async () => {
    const project = await register('w/mnt/a', { device: '1' });
    rmSync(project.root, { recursive: true });
    expect((await prune(context(), {}, [])).json.kept).toMatchObject([{ folder: 'unreachable' }]);
    expect([said.join(), project.hasData()]).toEqual([expect.stringContaining('may not be mounted'), true]);
    await expect(prune(context(), {}, ['nope'])).rejects.toMatchObject({ code: 'not-found' });
    await prune(context(), {}, [project.id]);
    expect(project.hasData()).toBe(false);
  });

  test('keeps the record of data in a Docker engine that is down', async () => {
    const project = await register('w/p/a', { runtime: 'docker' });
    rmSync(project.root, { recursive: true });
    expect((await prune(context(), {}, [])).json).toMatchObject({ pruned: [], kept: [{ state: 'unknown' }] });
    await expect(prune(context(), {}, [project.id])).rejects.toThrow('No Docker engine answers');
    expect(existsSync(recordDir(project.id))).toBe(true);
  });

  test('keeps one that came back while the question was open', async () => {
    const project = await register('w/p/a');
    const trashed = move(project.root, 'home/.Trash/a');
    const { dir } = context();
    const [listed] = (await listProjects(dir)).projects;
    move(trashed, 'w/p/a');
    expect([listed.folder, await pruneProject(listed, dir), project.hasData()]).toEqual([
      'gone',
      false,
      true,
    ]);
  });
});

describe('doctor', () => {
  test('works outside a project', async () => {
    const { text, json } = await doctor(context());
    expect(json).toMatchObject({
      node: process.versions.node,
      folders: { data: { path: '~/.data/ldk', bytes: 0 } },
    });
    expect(text).toMatch(/^Docker +No Docker engine answers.*^Project +none/ms);
  });

  test("names a broken project's faults, and no secret", async () => {
    const { root, secret } = await register('home/a');
    writeFileSync(join(root, 'ldk.yaml'), 'runtime: hunter2-in-a-file\n');
    writeFileSync(join(root, 'config.yaml'), 'a: 1\npassword: "hunter2-unclosed\n');
    setVariable('DOCKER_HOST', 'ssh://me:hunter2@127.0.0.1');
    const outcome = await doctor(context({ dir: root }));
    expect(outcome.json.project).toMatchObject({
      root: '~/a',
      faults: [expect.stringContaining(' at ldk.yaml:1'), expect.stringContaining(' at config.yaml:')],
      cluster: { state: 'stopped', port: 18099, bytes: 2e6 },
    });
    for (const hidden of ['hunter2', secret, join(top, 'home')])
      expect(JSON.stringify(outcome)).not.toContain(hidden);
  });
});
