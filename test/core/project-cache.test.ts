import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { scratchProject, setVariable } from '../support/scratch-project.ts';

test('a new install uses nothing that an old one worked out, even if the old one still runs', async () => {
  const { root } = scratchProject();
  setVariable('XDG_CACHE_HOME', root);
  const outfile = join(root, 'cache.mjs');
  const install = async (version) => {
    await build({
      entryPoints: ['src/core/project-cache.ts'],
      outfile,
      bundle: true,
      platform: 'node',
      format: 'esm',
      banner: { js: `// ${version}` },
    });
    const { withProjectCache } = await import(`${outfile}?${version}`);
    return (value) => withProjectCache('test', root, (cached) => cached('same inputs', () => value));
  };
  const [old, upgraded] = [await install('old'), await install('upgraded')];
  expect([old('a'), old('b'), upgraded('c'), upgraded('d')]).toEqual(['a', 'a', 'c', 'c']);
});
