import { isFile, readTextFile } from './text-file.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** A name, and a value in single quotes, in double quotes, or bare. */
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]*'([^']*)'|[ \t]*"((?:\\.|[^"\\])*)"|(.*))/gm;
const ESCAPE_OR_REFERENCE = /\\([\\"$nrt])|\$\{(\w+)(?::-([^}]*))?\}/g;
const CONTROL_ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

/** The project's `.env` under the process's own variables, which win. `process.env` is left as it is. */
export function loadEnvironment(root: string): Environment {
  const variables: Record<string, string | undefined> = Object.assign(Object.create(null), process.env);
  const text = isFile(root, '.env') ? readTextFile(root, '.env') : '';
  for (const [, name = '', literal, quoted, bare = ''] of text.matchAll(ASSIGNMENT)) {
    const value =
      literal ?? expand(quoted ?? bare.replace(/\s#.*/, '').trim(), quoted !== undefined, variables);
    variables[name] = process.env[name] ?? value;
  }
  return variables;
}

/** As Compose and python-dotenv do. The npm parsers end a password at `#` and keep its escapes. */
function expand(text: string, hasEscapes: boolean, variables: Environment): string {
  return text.replace(ESCAPE_OR_REFERENCE, (whole, escaped?: string, name?: string, fallback?: string) => {
    if (name !== undefined) return variables[name] || (fallback ?? '');
    return hasEscapes && escaped ? (CONTROL_ESCAPES[escaped] ?? escaped) : whole;
  });
}
