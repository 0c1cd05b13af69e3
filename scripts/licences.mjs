import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const NOTICES = 'licences.txt';

export const LICENCE_BANNER = `/*! This may bundle other projects' code. Their licences are in ${NOTICES}. */`;

/** Writes into `outdir` the licence of each package that esbuild bundled. */
export function writeLicences({ inputs }, outdir) {
  const packages = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  writeFileSync(join(outdir, NOTICES), [...new Set(packages)].sort().map(noticeOf).join('\n\n\n'));
}

function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file to ship with its code.`);
  return `${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}`;
}
