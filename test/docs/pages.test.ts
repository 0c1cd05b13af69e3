import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadDeclarations } from '../../src/cli/commands.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { loadConfig } from '../../src/project/config/config.ts';
import { loadSettings } from '../../src/project/settings/settings.ts';
import { PACKAGE_ROOT } from '../support/project-folder.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { codeBlocks, PAGES, prose, words } from './pages.ts';

const declarations = await loadDeclarations();
const LOADERS = { 'config.yaml': loadConfig, 'ldk.yaml': loadSettings };

describe.each(PAGES)('%s', (page) => {
  test('every link leads to a file, and to a heading in it', () => {
    const broken = links(page).filter(
      ({ path, anchor }) =>
        !existsSync(join(PACKAGE_ROOT, path)) || (anchor && !anchors(path).includes(anchor)),
    );
    expect(broken).toEqual([]);
  });

  test('ldk accepts its command lines and its settings', async () => {
    for (const { language, file, text } of codeBlocks(page)) {
      if (file in LOADERS) {
        const { root } = scratchProject({ [file]: text, 'hooks/prepare.sql': 'SELECT 1' });
        await expect(LOADERS[file](root)).resolves.toBeDefined();
      }
      for (const command of (language === 'sh' && text.match(/^ldk .*/gm)) || [])
        expect(await parsedName(command), command).toBe(words(command)[1]);
    }
  });
});

test('the README links to every page', () => {
  const linked = links('README.md').map(({ path }) => path);
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual(['README.md']);
});

function links(page: string) {
  return [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    path: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

/** As GitHub makes them. */
function anchors(page: string) {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** Throws for an unknown command or flag, a bad value, or a missing argument. */
async function parsedName(command: string) {
  let name: string | undefined;
  const program = buildProgram(declarations, async (call) => {
    name = call.name;
  });
  for (const each of [program, ...program.commands]) each.exitOverride();
  await program.parseAsync(words(command).slice(1), { from: 'user' });
  return name;
}
