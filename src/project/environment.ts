import { parse } from 'dotenv';
import { isFile, readTextFile } from './text-file.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** The project's `.env` under the process's own variables, which win. `process.env` is left as it is. */
export function loadEnvironment(root: string): Environment {
  const fromFile = isFile(root, '.env') ? parse(readTextFile(root, '.env')) : {};
  return Object.assign(Object.create(null), fromFile, process.env);
}
