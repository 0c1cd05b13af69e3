import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { buildPage } from './build-page.mjs';
import { LICENCE_BANNER, writeLicences } from './licences.mjs';

/** Plain JavaScript that the everyday commands load. From their own folders these take a third of a second. */
const INLINED = [
  '@duckdb/node-api',
  'commander',
  'cron-parser',
  'diff',
  'execa',
  'fastest-levenshtein',
  'listr2',
  'lossless-json',
  'picomatch',
  'string-width',
  'yaml',
  'zod',
];
/** For the CommonJS among them. */
const REQUIRE = "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);";

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// Node loads a few bundles much sooner than hundreds of modules. Every bundle lies two folders deep, as the
// sources that look for `../../templates` do.
rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: {
    'cli/main': 'src/cli/main.ts',
    'library/index': 'src/library/index.ts',
    'tools/settings-json-schema': 'src/project/settings-json-schema.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(dependencies).filter((name) => !INLINED.includes(name)),
  banner: { js: `${LICENCE_BANNER}\n${REQUIRE}` },
  metafile: true,
});
writeLicences(metafile, 'dist');
chmodSync('dist/cli/main.js', 0o755);
await buildPage('dist/page');

const { writeSettingsSchema } = await import('../dist/tools/settings-json-schema.js');
await writeSettingsSchema('dist/ldk.schema.json');
