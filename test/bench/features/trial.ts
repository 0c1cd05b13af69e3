import type { BenchProject } from '../project.ts';

/** One project at one size. Each call throws unless the answer holds `expected`. */
export interface Trial {
  readonly project: BenchProject;
  /** By the title of each measurement, in order. */
  readonly seconds: ReadonlyMap<string, number>;
  time(title: string, expected: string, work: () => Promise<string>): Promise<void>;
  /** Times a whole command, whose arguments hold no space. */
  command(line: string, expected: string): Promise<void>;
}

export function newTrial(project: BenchProject): Trial {
  const seconds = new Map<string, number>();
  const time: Trial['time'] = async (title, expected, work) => {
    const began = performance.now();
    const answer = await work();
    seconds.set(title, (performance.now() - began) / 1000);
    if (!answer.includes(expected)) throw new Error(`${title} lacks ${expected}:\n${answer.slice(0, 2000)}`);
  };
  const command: Trial['command'] = (line, expected) =>
    time(`\`ldk ${line}\``, expected, async () => {
      const { stdout, stderr } = await project.ldk(...line.split(' '));
      return stdout + stderr;
    });
  return { project, seconds, time, command };
}
