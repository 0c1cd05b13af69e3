import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const NOTICES = 'licences.txt';

/** Bundles the web page with its libraries, so that it needs no network. Their licences go beside it. */
export async function buildPage(outdir) {
  const { metafile } = await build({
    entryPoints: ['web/main.ts', 'web/style.css', 'web/index.html', 'web/icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    banner: { js: `/*! This bundles other projects' code. Their licences are in ${NOTICES}. */` },
    metafile: true,
  });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  writeFileSync(join(outdir, NOTICES), [...new Set(packages)].sort().map(noticeOf).join('\n\n\n'));
}

function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file to ship with the page.`);
  return `${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}`;
}
