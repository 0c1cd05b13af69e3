import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { DEFAULT_VERSION } from '../../src/cluster/render/versions.ts';
import { newProject } from './project-folder.ts';
import { trinoRelease } from './release.ts';

/** Compiles a plugin with one function of a bigint `x`, and returns its JAR. */
export async function functionJar(name: string, expression: string) {
  const { home, java } = await trinoRelease(DEFAULT_VERSION);
  const { root } = newProject({
    'out/META-INF/services/io.trino.spi.Plugin': 'Functions\n',
    'Functions.java': `import io.trino.spi.function.*;
public class Functions implements io.trino.spi.Plugin {
  public java.util.Set<Class<?>> getFunctions() { return java.util.Set.of(Functions.class); }
  @ScalarFunction("${name}") @SqlType("bigint")
  public static long apply(@SqlType("bigint") long x) { return ${expression}; }
}`,
  });
  const tool = (program: string, ...args: string[]) =>
    execa(join(dirname(java.path), program), args, { cwd: root });
  // For the oldest Java that an image of this release may have.
  await tool(
    'javac',
    '--release',
    '24',
    '-proc:none',
    '-cp',
    join(home, 'lib', '*'),
    '-d',
    'out',
    'Functions.java',
  );
  await tool('jar', '--create', '--file', 'plugin.jar', '-C', 'out', '.');
  return readFileSync(join(root, 'plugin.jar'));
}
