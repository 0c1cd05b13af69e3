import { type BenchProject, sampleLdk } from '../project.ts';

/** One project at one size. Each call throws unless the answer holds `expected`. */
export interface Trial {
  readonly project: BenchProject;
  /** By the title of each measurement, in order. */
  readonly seconds: ReadonlyMap<string, number>;
  /** The peak memory of each command, by the same titles. */
  readonly megabytes: ReadonlyMap<string, number>;
  time(title: string, expected: string, work: () => Promise<string>): Promise<void>;
  /** Times a whole command, whose arguments hold no space. */
  command(line: string, expected: string): Promise<void>;
}

export function newTrial(project: BenchProject): Trial {
  const seconds = new Map<string, number>();
  const megabytes = new Map<string, number>();
  const time: Trial['time'] = async (title, expected, work) => {
    const began = performance.now();
    const answer = await work();
    seconds.set(title, (performance.now() - began) / 1000);
    if (!answer.includes(expected)) throw new Error(`${title} lacks ${expected}:\n${answer.slice(0, 2000)}`);
  };
  const command: Trial['command'] = (line, expected) => {
    const title = `\`ldk ${line}\``;
    return time(title, expected, async () => {
      const sample = await sampleLdk(project, ...line.split(' '));
      megabytes.set(title, sample.megabytes);
      return sample.stdout + sample.stderr;
    });
  };
  return { project, seconds, megabytes, time, command };
}
