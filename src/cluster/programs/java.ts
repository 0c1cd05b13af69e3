import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { listIfPresent, readIfPresent } from '../../core/own-files.ts';
import { isFile } from '../../project/files/text-file.ts';
import type { Java } from '../render/stack.ts';
import { versionFacts } from '../render/versions.ts';

/** Folders in which installers put JDKs, and the path from each entry to its home. */
const JDK_FOLDERS: readonly (readonly [folder: string, home: string])[] = [
  ['/usr/lib/jvm', ''],
  ['/Library/Java/JavaVirtualMachines', 'Contents/Home'],
  [join(homedir(), 'Library/Java/JavaVirtualMachines'), 'Contents/Home'],
  ['/opt/homebrew/opt', 'libexec/openjdk.jdk/Contents/Home'],
  ['/usr/local/opt', 'libexec/openjdk.jdk/Contents/Home'],
  [join(homedir(), '.sdkman/candidates/java'), ''],
  [join(homedir(), '.jdks'), ''],
];

/** Every Java in sight, in order of preference: JAVA_HOME, the PATH, then the usual folders. */
export async function findJavas(): Promise<Java[]> {
  const homes = await Promise.all(
    JDK_FOLDERS.map(async ([folder, home]) =>
      (await listIfPresent(folder)).map((name) => join(folder, name, home)),
    ),
  );
  const { JAVA_HOME } = process.env;
  const found = await Promise.all([
    JAVA_HOME ? javaAt(JAVA_HOME) : undefined,
    javaOnPath(),
    ...homes.flat().map(javaAt),
  ]);
  return found.filter((java) => java !== undefined);
}

export function javaFor(version: number, javas: readonly Java[]): Java | undefined {
  const { oldestJava, newestJava } = versionFacts(version);
  return javas.find(({ major }) => oldestJava <= major && major <= newestJava);
}

/** Such as "needs Java 24 or later; found 11, 17". */
export function describeJavaNeed(version: number, javas: readonly Java[]): string {
  const { oldestJava, newestJava } = versionFacts(version);
  const upper = newestJava === Infinity ? ' or later' : ` to ${newestJava}`;
  const majors = [...new Set(javas.map(({ major }) => major))].sort((a, b) => a - b);
  return `needs Java ${oldestJava}${oldestJava === newestJava ? '' : upper}; found ${majors.join(', ') || 'none'}`;
}

async function javaAt(home: string): Promise<Java | undefined> {
  // The folder above a shim's is no JDK, and may hold anything of this name.
  if (!isFile(home, 'release')) return undefined;
  const major = /^JAVA_VERSION="(?:1\.)?(\d+)/m.exec((await readIfPresent(join(home, 'release'))) ?? '')?.[1];
  return major ? { path: join(home, 'bin', 'java'), major: Number(major) } : undefined;
}

async function javaOnPath(): Promise<Java | undefined> {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = await Promise.all(
    folders.map((folder) => realpath(join(folder, 'java')).catch(() => undefined)),
  );
  const program = found.find(Boolean);
  return program === undefined ? undefined : ((await javaAt(dirname(dirname(program)))) ?? javaBehindShim());
}

/** Starting Java to ask where it lives takes a fifth of a second. */
async function javaBehindShim(): Promise<Java | undefined> {
  const { execa } = await import('execa');
  const { stderr } = await execa('java', ['-XshowSettings:properties', '-version'], {
    reject: false,
    timeout: 10_000,
  });
  const home = /^\s*java\.home = (.+)$/m.exec(stderr ?? '')?.[1];
  return home ? javaAt(home) : undefined;
}
