import { describeJavaNeed, findJavas, javaFor, javaProgram } from '../../../cluster/programs/java.ts';
import { canFetch, findProgram } from '../../../cluster/programs/program.ts';
import { trinoProgram, versionAt, versionOfHome } from '../../../cluster/programs/trino.ts';
import { jarsHome } from '../../../cluster/programs/trino-jars.ts';
import { officialImage, TESTED_VERSIONS } from '../../../cluster/render/versions.ts';
import { UserError } from '../../../core/errors.ts';
import { fail, warn } from '../../../project/fault.ts';
import type { Facts } from '../facts.ts';
import { type Rule, Skip, type Verdict, verdict } from '../rule.ts';

export const runtime: Rule = {
  name: 'runtime',
  finds: 'No usable Docker engine and Compose, or no way to run this Trino natively.',
  manual: 'L1',
  async check(facts) {
    const found = await facts.findRuntime();
    if (found instanceof UserError) throw found;
    if (found.name === 'native') return checkNative(facts);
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

/** Like `ldk up`, it settles for an older release where a newer one cannot be run or had. It downloads nothing. */
async function checkNative(facts: Facts): Promise<Verdict> {
  const { home, version: named } = facts.settings().trino;
  const wanted = home ? await versionOfHome(home, named?.value) : wantedVersion(facts);
  const versions: readonly number[] = wanted ? [wanted] : TESTED_VERSIONS;
  const javas = await findJavas();
  const runnable = versions.filter(
    (version) => javaFor(version, javas) || canFetch(javaProgram(version, javas)),
  );
  for (const version of runnable) {
    const [java, trino] = [javaFor(version, javas), trinoProgram(version, home?.value)];
    const isAtHand = (await findProgram(trino)) ?? (await versionAt(jarsHome(version)));
    if (!isAtHand && !canFetch(trino)) continue;
    if (java && home) return verdict([], `There is a Java that runs the Trino in ${home.value}.`);
    const title = java ? `Java ${java.major}` : `${javaProgram(version, javas).title}, which ldk will fetch,`;
    return verdict([], `${title} can run Trino ${version} without Docker.`);
  }
  if (runnable.length > 0) {
    const message = `Java can run Trino ${runnable[0]}, but nothing here can download it.`;
    const fix = 'Install Maven, micromamba or conda, or name an unpacked release in trino.home.';
    return verdict([fail(message, undefined, fix)], '');
  }
  const needs = versions.map((version) => `Trino ${version} ${describeJavaNeed(version, javas)}.`);
  const fix =
    'Install that Java (JAVA_HOME may point to it), or micromamba for ldk to fetch it with, or use Docker.';
  return verdict([fail(needs.join(' '), (home ?? named)?.place, fix)], '');
}

function wantedVersion({ settings, record }: Facts): number | undefined {
  const kept = record?.launch?.pinned ? record.launch.release : undefined;
  return settings().trino.version?.value ?? (typeof kept === 'number' ? kept : undefined);
}
