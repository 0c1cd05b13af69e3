import { copyFile, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { chooseRuntime, installTrino } from '../cluster/choose-runtime.ts';
import { buildJava, moduleDigest, requireVersion } from '../cluster/java/build.ts';
import { type JavaModule, jarsOf } from '../cluster/java/java-module.ts';
import { findRecord, newRecord } from '../cluster/record.ts';
import type { Task } from '../cluster/runtime.ts';
import { UserError } from '../core/errors.ts';
import { listIfPresent } from '../core/own-files.ts';
import { fileDigest } from '../project/files/digest.ts';
import { findPlugins, PLUGINS } from '../project/plugins.ts';
import { loadSettings } from '../project/settings/settings.ts';

// One of ldk's own plugins, as a folder of the project, for a cluster that ldk does not run.

/** Says what ldk wrote, so that the folder can be verified without Java. */
const CONTENTS_FILE = 'ldk-plugin.json';
const contentsSchema = z.object({
  trino: z.number(),
  sources: z.string(),
  jars: z.record(z.string().regex(/^[\w.-]+\.jar$/), z.string()),
});
type Contents = z.infer<typeof contentsSchema>;

export interface PluginFolder {
  /** Relative to the project. */
  readonly folder: string;
  /** Undefined unless ldk wrote the folder. */
  readonly contents: Contents | undefined;
  /** The JARs that ldk did not write. */
  readonly foreign: readonly string[];
  /** Those of ldk's that are gone, or have changed. */
  readonly damaged: readonly string[];
}

export async function readPluginFolder(root: string, name: string): Promise<PluginFolder> {
  const folder =
    findPlugins(root).plugins.find((plugin) => plugin.name === name)?.folder ?? `${PLUGINS}/${name}`;
  const contents = await readFile(join(root, folder, CONTENTS_FILE), 'utf8')
    .then((text) => contentsSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  const jars = (await listIfPresent(join(root, folder))).filter((file) => /\.jar$/i.test(file));
  const written = contents?.jars ?? {};
  return {
    folder,
    contents,
    foreign: jars.filter((jar) => !written[jar]),
    damaged: Object.keys(written).filter(
      (jar) => !jars.includes(jar) || fileDigest(root, `${folder}/${jar}`) !== written[jar],
    ),
  };
}

/** Builds it with the Trino that `ldk up` would run. */
export async function writePluginFolder(
  root: string,
  module: JavaModule,
  task: Task,
): Promise<{ folder: string; trino: number; jars: string[] }> {
  const { folder, contents: earlier, foreign } = await readPluginFolder(root, module.name);
  if (foreign.length > 0) {
    throw new UserError(`${folder} holds JARs that ldk did not write, so it will not replace them.`, {
      code: 'plugin',
      place: { file: `${folder}/${foreign[0]}` },
      fix: 'Delete the folder, then run the command again.',
    });
  }
  const settings = await loadSettings(root);
  const { version } = settings.trino;
  // Before a release that would be refused is downloaded.
  if (version) requireVersion(module, version.value, version.place);
  const record = (await findRecord(root)) ?? (await newRecord(root));
  const runtime = await chooseRuntime(root, record, settings, undefined, task.progress);
  const install = await installTrino(runtime, settings.trino, record.launch, task, () => jarsOf(module));
  const built = await buildJava(module, install, task);
  const trino = install.version as number;
  const jars = (await readdir(built)).sort();
  const contents: Contents = {
    trino,
    sources: await moduleDigest(module, trino),
    jars: Object.fromEntries(jars.map((jar) => [jar, fileDigest(built, jar)])),
  };
  const dir = join(root, folder);
  await mkdir(dir, { recursive: true });
  // In this order, the folder never holds a JAR that its contents do not list.
  for (const jar of Object.keys(earlier?.jars ?? {})) await rm(join(dir, jar), { force: true });
  await writeFile(join(dir, CONTENTS_FILE), `${JSON.stringify(contents, undefined, 2)}\n`);
  for (const jar of jars) await copyFile(join(built, jar), join(dir, jar));
  return { folder, trino, jars };
}
