import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { codeBlocks, PAGES, transcript, words } from '../docs/pages.ts';
import { newProject, type TestProject } from '../support/project-folder.ts';
import { spawnServer } from '../support/server.ts';
import { SHARED_SETTINGS, uniqueName, useProject } from '../support/shared-cluster.ts';

// The pages work on one starter project, as a reader's would. CONTRIBUTING.md says what each kind of block does.

const TUTORIAL = 'docs/getting-started/first-project.md';
const GUIDES = PAGES.filter((page) => page !== TUTORIAL && codeBlocks(page).some(isRun));
const SUFFIX = uniqueName('');

let project: TestProject;
let server: Awaited<ReturnType<typeof spawnServer>> | undefined;

beforeAll(async () => {
  const starter = newProject();
  expect(await starter.ldk('init', '--name', 'shop', '--yes')).toMatchObject({ exitCode: 0 });
  const files = readdirSync(starter.root, { recursive: true })
    .filter((path) => !path.startsWith('.') && statSync(join(starter.root, path)).isFile())
    .map((path) => [onSharedCluster(path), onSharedCluster(readFileSync(join(starter.root, path), 'utf8'))]);
  starter.remove('.');
  // The manifest's settings would restart the nodes.
  project = useProject({ ...Object.fromEntries(files), 'ldk.yaml': `${SHARED_SETTINGS}manifest: false\n` });
});

afterAll(() => server?.stop());

test(TUTORIAL, async () => {
  await follow(TUTORIAL);
  // The tutorial ends by asking the reader to undo its bad edit.
  save(codeBlocks(TUTORIAL).find(({ file }) => file));
});

test.each(GUIDES)('%s', follow);

function isRun({ language }) {
  return ['console', 'mysql', 'graphql'].includes(language);
}

async function follow(page: string) {
  for (const block of codeBlocks(page)) {
    const { language, file, text } = block;
    if (file && !['ldk.yaml', 'config.yaml'].includes(file)) save(block);
    if (language === 'console') for (const entry of transcript(text)) await expectOutput(entry);
    if (language === 'mysql') {
      const { json } = await (await served()).post('semantic/sql?wait=true', { sql: text });
      expect(json.row_count, JSON.stringify(json)).toBeGreaterThan(0);
    }
    if (language === 'graphql') {
      const { json } = await (await served()).graphql(text);
      expect(json.data?.table.length, JSON.stringify(json)).toBeGreaterThan(0);
    }
  }
}

function save({ file, text }) {
  project.write({ [onSharedCluster(file)]: onSharedCluster(text) });
}

async function expectOutput({ command, output }) {
  const [program, ...args] = words(onSharedCluster(command));
  const { failed, printed } = await { ldk, curl }[program](args);
  const shown = printed.replaceAll(`sources.sales${SUFFIX}`, 'shop.sales').replaceAll(SUFFIX, '');
  expect(failed, `${command}\n${shown}`).toBe(output.some((line) => line.startsWith('Error:')));
  for (const line of output) expect(shown, command).toMatch(linePattern(line));
}

async function ldk(args: string[]) {
  const { exitCode, stdout, stderr } = await project.ldk(...args);
  return { failed: exitCode !== 0, printed: `${stdout}\n${stderr}` };
}

/** Takes `URL -d BODY`. */
async function curl([url, , body]: string[]) {
  const { pathname, search } = new URL(url);
  const { status, text } = await (await served()).post(pathname + search, body);
  return { failed: status !== 200, printed: text };
}

async function served() {
  server ??= await spawnServer(project);
  return server;
}

/** `…` stands for any text, and spaces for any number of them. */
function linePattern(line: string) {
  const literal = line.trim().replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return new RegExp(`^ *${literal.replaceAll('…', '.*').replace(/ +/g, ' +')}$`, 'm');
}

/** That cluster has no catalog `shop`, and its tables outlive a test. */
function onSharedCluster(text: string) {
  return text
    .replace(/\bshop([./])sales\b/g, `sources$1sales${SUFFIX}`)
    .replace('dataos://shop', 'dataos://sources')
    .replace(/\b(gold|staging|reference|raw|dim)(?=(__dev)?\.\w)/g, `$1${SUFFIX}`);
}
