import { expect } from 'vitest';
import type { TestProject } from './project-folder.ts';
import { useProject } from './shared-cluster.ts';

/** The text of a model file. `header` goes after the name. */
export function model(name: string, header: string, query = '') {
  return `MODEL (\n  name ${name},\n  ${header}\n);\n${query}\n`;
}

/** The flags that set the clock to 06:00 UTC on that day of March 2026. */
export function onDay(day: number) {
  return ['--execution-time', `2026-03-${String(day).padStart(2, '0')} 06:00:00`];
}

/** A project on the shared cluster, with helpers for the model commands. `schema` names its sources too. */
export async function useModels(schema: string, files: Record<string, string>) {
  const project = withModelCommands(useProject(files));
  await project.rows(`CREATE SCHEMA IF NOT EXISTS sources.${schema}`);
  return {
    ...project,
    /** Replaces a source table with the rows of a VALUES list. */
    source: (table: string, columns: string, values: string) =>
      project.rows(
        `CREATE OR REPLACE TABLE sources.${schema}.${table} AS SELECT * FROM (VALUES ${values}) t (${columns})`,
      ),
  };
}

export function withModelCommands(project: TestProject) {
  const succeed = async (...args: string[]) => {
    const result = await project.ldk(...args);
    expect(result.exitCode, `ldk ${args.join(' ')}\n${result.stdout}\n${result.stderr.slice(-2000)}`).toBe(0);
    return result;
  };
  return {
    ...project,
    succeed,
    /** Applies a plan, and gives its changes by table name. */
    async apply(...args: string[]) {
      const { changes } = JSON.parse((await succeed('plan', '--auto-apply', '--json', ...args)).stdout);
      return Object.fromEntries(changes.map((change) => [change.model.split('.')[2], change]));
    },
    /** Gives what a command that must fail wrote to standard error. */
    async fail(...args: string[]) {
      const { exitCode, stderr, stdout } = await project.ldk(...args);
      expect(exitCode, `${stdout}\n${stderr}`).toBe(1);
      expect(stderr).not.toContain('bug in ldk');
      return stderr;
    },
    /** Each row as one line, sorted. */
    async lines(query: string) {
      return (await project.rows(query)).map((row) => row.map(String).join('|')).sort();
    },
  };
}
