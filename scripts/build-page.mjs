import { build } from 'esbuild';
import { LICENCE_BANNER, writeLicences } from './licences.mjs';

/** Bundles the web page with its libraries, so that it needs no network. Their licences go beside it. */
export async function buildPage(outdir) {
  const { metafile } = await build({
    entryPoints: ['main.ts', 'style.css', 'index.html', 'icon.svg'].map(
      (name) => `src/serve/page/browser/${name}`,
    ),
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir,
    bundle: true,
    // The SQL tab's libraries load only there. src/serve/page/routes.ts lists the files by name.
    splitting: true,
    chunkNames: '[name]',
    minify: true,
    format: 'esm',
    target: 'es2023',
    banner: { js: LICENCE_BANNER },
    metafile: true,
  });
  writeLicences(metafile, outdir);
}
