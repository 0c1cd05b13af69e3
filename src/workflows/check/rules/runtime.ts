import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeJavaNeed, findJavas, javaFor } from '../../../cluster/native/java.ts';
import { asObstacle } from '../../../cluster/open-runtime.ts';
import { officialImage, TESTED_VERSIONS } from '../../../cluster/render/versions.ts';
import type { Runtime } from '../../../cluster/runtime.ts';
import { UserError } from '../../../core/errors.ts';
import { silentProgress } from '../../../core/progress.ts';
import { releasesDir } from '../../../core/user-dirs.ts';
import { fail, warn } from '../../../project/fault.ts';
import type { Facts } from '../facts.ts';
import { outputOf } from '../output-of.ts';
import { type Rule, Skip, type Verdict, verdict } from '../rule.ts';

export const runtime: Rule = {
  name: 'runtime',
  finds: 'No usable Docker engine and Compose, or no way to run this Trino natively.',
  manual: 'L1',
  async check(facts) {
    const found = await facts.findRuntime();
    if (found instanceof UserError) throw found;
    if (found.name === 'native')
      return facts.settings().trino.home ? checkHome(facts, found) : checkJava(facts);
    const compose = await (await import('../../../cluster/docker/compose.ts')).findCompose();
    return verdict([], `A Docker engine answers, and so does \`${compose.join(' ')}\`.`);
  },
};

export const imageArchitecture: Rule = {
  name: 'image-architecture',
  finds: 'Warns of an image that the Docker engine must emulate.',
  async check(facts) {
    if ((await facts.runtime()).name === 'native') throw new Skip('The native runtime uses no image.');
    const { engineFailure, findEngine, unlessGone } = await import('../../../cluster/docker/engine.ts');
    const { api } = await findEngine();
    const { image } = facts.settings().trino;
    const name = image?.value ?? officialImage(wantedVersion(facts));
    const found = await api.getImage(name).inspect().catch(unlessGone);
    if (!found) throw new Skip(`${name} has not been pulled yet.`);
    const { Arch } = await api.version().catch(engineFailure);
    const message = `${name} is built for ${found.Architecture}, so this ${Arch} engine emulates it: slowly, and Java may crash.`;
    const fix = `Use an image that is built for ${Arch}, or \`runtime: native\`.`;
    return verdict(
      found.Architecture === Arch ? [] : [warn(message, image?.place, fix)],
      `${name} is built for this ${Arch} engine.`,
    );
  },
};

/** With a folder named, installing only looks: it downloads nothing. */
async function checkHome({ settings, signal }: Facts, native: Runtime): Promise<Verdict> {
  const { trino } = settings();
  const found = await native
    .install({ ...trino, version: trino.version?.value }, { progress: silentProgress, signal })
    .catch(asObstacle);
  const faults =
    found instanceof UserError
      ? [fail([found.message, ...found.details].join(' '), found.place, found.fix)]
      : [];
  return verdict(faults, `There is a Java that runs the Trino in ${trino.home?.value}.`);
}

/** Like `ldk up`, it settles for an older release where a newer one cannot be run or cannot be had. */
async function checkJava(facts: Facts): Promise<Verdict> {
  const wanted = wantedVersion(facts);
  const versions: readonly number[] = wanted ? [wanted] : TESTED_VERSIONS;
  const javas = await findJavas();
  const runnable = versions.filter((version) => javaFor(version, javas));
  for (const version of runnable) {
    if (existsSync(join(releasesDir(), String(version))) || (await hasDownloader()))
      return verdict([], `Java ${javaFor(version, javas)?.major} can run Trino ${version} without Docker.`);
  }
  if (runnable.length > 0) {
    const message = `Java can run Trino ${runnable[0]}, but nothing here can download it.`;
    const fix = 'Install Maven, micromamba or conda, or name an unpacked release in trino.home.';
    return verdict([fail(message, undefined, fix)], '');
  }
  const needs = versions.map((version) => `Trino ${version} ${describeJavaNeed(version, javas)}.`);
  const fix = 'Install that Java (JAVA_HOME may point to it), or use Docker.';
  return verdict([fail(needs.join(' '), facts.settings().trino.version?.place, fix)], '');
}

async function hasDownloader(): Promise<boolean> {
  for (const tool of ['micromamba', 'conda', 'mvn']) if (await outputOf(tool, ['--version'])) return true;
  return false;
}

function wantedVersion({ settings, record }: Facts): number | undefined {
  const kept = record?.launch?.pinned ? record.launch.release : undefined;
  return settings().trino.version?.value ?? (typeof kept === 'number' ? kept : undefined);
}
