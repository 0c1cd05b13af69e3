import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { projectAt } from '../support/project-folder.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { activateSqlmesh } from '../support/sqlmesh.ts';
import { THOROUGH } from '../support/thorough.ts';

beforeAll(activateSqlmesh);

/** `act` happens when the model is rendered for a build, and not when it is loaded. */
function projectThat(act, env = {}) {
  const { root } = scratchProject({
    'config.yaml': 'model_defaults: { dialect: trino }',
    'models/m.sql': 'MODEL (name s.m);\nSELECT @act() AS x',
    'macros/m.py': `import os, re, sys, time
from sqlmesh import macro

@macro()
def act(evaluator):
    if evaluator.locals["execution_date"].year > 2020:
        with open("pid", "w") as file:
            file.write(str(os.getpid()))
        ${act}
    return 1
`,
  });
  return projectAt(root, env);
}

async function isAlive({ root }) {
  const { stdout } = await execa('ps', ['-o', 'stat=', '-p', readFileSync(join(root, 'pid'), 'utf8')], {
    reject: false,
  });
  return /^\s*[^Z\s]/.test(stdout);
}

test.runIf(THOROUGH)('a child that dies is an error with its last words, at the model', async () => {
  const { exitCode, stderr } = await projectThat('print("last words"); os._exit(7)').ldk('render', 's.m');
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/Python exited with status 7.*models\/m.sql:2.*last words/s);
});

test('a child that hangs is stopped', async () => {
  const project = projectThat('time.sleep(600)', { LDK_PYTHON_TIMEOUT: '1' });
  expect((await project.ldk('render', 's.m')).stderr).toMatch(/no answer for 1 s.*models\/m.sql:2/s);
  await expect.poll(() => isAlive(project)).toBe(false);
});

test('a busy child does not outlive a killed ldk', async () => {
  // On Linux, not even while it holds the interpreter's lock.
  const project = projectThat(
    process.platform === 'linux' ? 're.match("(a*)*b", "a" * 99)' : 'time.sleep(600)',
  );
  const ldk = project.spawn('render', 's.m');
  await expect
    .poll(() => existsSync(join(project.root, 'pid')) && isAlive(project), { timeout: 60_000 })
    .toBe(true);
  ldk.kill('SIGKILL');
  await expect.poll(() => isAlive(project), { timeout: 5_000 }).toBe(false);
});

test.runIf(THOROUGH)(
  "ldk makes an environment with the project's requirements, once, and says so",
  async () => {
    const project = projectThat('import tomli_w', {
      VIRTUAL_ENV: undefined,
      XDG_CACHE_HOME: scratchProject().root,
    });
    project.write({ 'requirements.txt': 'sqlmesh==0.1\ntomli-w==999' });
    expect(await project.ldk('render', 's.m')).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/Installing SQLMesh.*could not install tomli-w==999/s),
    });
    expect(await project.ldk('render', 's.m')).toMatchObject({ exitCode: 0, stderr: '' });
  },
  600_000,
);
