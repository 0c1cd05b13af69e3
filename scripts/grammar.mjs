import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { strFromU8, unzipSync } from 'fflate';
import maven from 'mvn-artifact-download';

const VERSION = '476';
const SHA256 = '4863d2aaf26bf0f2825496b9649df42130c249d68d32dbbecd9ee14dd0c0a345';
const ARTIFACT = {
  groupId: 'io.trino',
  artifactId: 'trino-grammar',
  version: VERSION,
  classifier: 'sources',
};
const JAR = `trino-grammar-${VERSION}-sources.jar`;
const CACHE = 'node_modules/.cache/trino-grammar';
const TIMEOUT_MS = 120_000;

/** Maven itself comes first, since it knows the user's mirrors and proxies. */
const CLIENTS = {
  mvn: (cwd) =>
    execa(
      'mvn',
      [
        '-B',
        '-q',
        'dependency:copy',
        `-Dartifact=io.trino:trino-grammar:${VERSION}:jar:sources`,
        '-DoutputDirectory=.',
      ],
      { cwd, timeout: TIMEOUT_MS },
    ),
  'mvn-artifact-download': (folder) =>
    maven.default(ARTIFACT, folder, undefined, JAR, { timeout: TIMEOUT_MS }),
};

/** Writes Trino's SQL grammar, in the form that src/core/sql/syntax-parser.ts reads, with its licence. */
export async function buildGrammar(outdir) {
  const files = unzipSync(await cachedJar(), {
    filter: ({ name }) => /SqlBase(\.interp|Parser\.java)$/.test(name),
  });
  const read = (name) => strFromU8(files[`io/trino/grammar/sql/${name}`]);
  const grammar = { interp: read('SqlBase.interp'), labels: labelsIn(read('SqlBaseParser.java')) };
  mkdirSync(outdir, { recursive: true });
  writeFileSync(join(outdir, 'trino.json'), JSON.stringify(grammar));
  // The jar names its licence but has no copy of it. TypeScript's is the same text.
  const licence = readFileSync('node_modules/typescript/LICENSE.txt', 'utf8');
  const notice = `trino.json is derived from io.trino:trino-grammar ${VERSION}, by the Trino contributors.`;
  writeFileSync(join(outdir, 'licence.txt'), `${notice}\n\n${licence}`);
}

/** The names of the rules' alternatives, by the state that each begins with. Only the generated Java has them. */
function labelsIn(java) {
  const alternatives = java.matchAll(
    /_localctx = new (\w)(\w*)Context\((?:_localctx|new )[\s\S]*?setState\((\d+)\)/g,
  );
  return Object.fromEntries(
    [...alternatives].map(([, first, rest, state]) => [state, first.toLowerCase() + rest]),
  );
}

async function cachedJar() {
  const path = join(CACHE, JAR);
  if (isGenuine(path)) return readFileSync(path);
  mkdirSync(CACHE, { recursive: true });
  const failures = [];
  for (const [client, download] of Object.entries(CLIENTS)) {
    const scratch = mkdtempSync(join(CACHE, 'partial-'));
    try {
      await download(scratch);
      if (!isGenuine(join(scratch, JAR))) throw new Error('The file has the wrong checksum.');
      renameSync(join(scratch, JAR), path);
      return readFileSync(path);
    } catch (error) {
      failures.push(`${client}: ${error.shortMessage ?? error.message}`);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  throw new Error(
    `Trino's grammar could not be downloaded.\n${failures.join('\n')}\nSet up Maven for your mirror or proxy, or put ${JAR} in ${resolve(CACHE)}.`,
  );
}

function isGenuine(path) {
  return existsSync(path) && createHash('sha256').update(readFileSync(path)).digest('hex') === SHA256;
}
