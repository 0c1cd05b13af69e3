import { chmodSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { buildPage } from './build-page.mjs';

// Node loads a few bundles much sooner than hundreds of modules. Every bundle lies two folders deep, as the
// sources that look for `../../templates` do.
rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: {
    'cli/main': 'src/cli/main.ts',
    'tools/settings-json-schema': 'src/project/settings-json-schema.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  packages: 'external',
});
chmodSync('dist/cli/main.js', 0o755);
await buildPage('dist/page');

const { writeSettingsSchema } = await import('../dist/tools/settings-json-schema.js');
await writeSettingsSchema('dist/ldk.schema.json');
