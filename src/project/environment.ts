import { parse } from 'dotenv';
import { isFile, readTextFile } from './text-file.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

const UNQUOTED_LINE = /^[ \t]*(?:export[ \t]+)?[\w.-]+[ \t]*=[ \t]*[^\s'"`].*/gm;
/** No variable can hold it. */
const HIDDEN_HASH = '\0';

/** The project's `.env` under the process's own variables, which win. `process.env` is left as it is. */
export function loadEnvironment(root: string): Environment {
  const fromFile = isFile(root, '.env') ? parseVariables(readTextFile(root, '.env')) : {};
  return Object.assign(Object.create(null), fromFile, process.env);
}

/** dotenv would end the password `a#b` at its `#`. For shells, Compose and Python, a comment needs a space first. */
function parseVariables(text: string): Environment {
  const parsed = parse(text.replace(UNQUOTED_LINE, (line) => line.replace(/(?<=\S)#/g, HIDDEN_HASH)));
  return Object.fromEntries(
    Object.entries(parsed).map(([name, value]) => [name, value.replaceAll(HIDDEN_HASH, '#')]),
  );
}
