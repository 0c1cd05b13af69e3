import { userInfo } from 'node:os';
import { UserError } from '../../core/errors.ts';
import type { Environment } from '../config/environment.ts';

/** One `{{ … }}` inside a YAML value. */
export interface Substitution {
  /** The environment variable. For any other Jinja expression, the expression's text. */
  readonly variable: string;
  /** The variable's value, else the written default, else undefined. */
  readonly value: string | undefined;
  /** False when the written default is in use. If true, `value` may be a secret. */
  readonly fromEnvironment: boolean;
}

export type TextPart = string | Substitution;

/** YAML in which a marker stands for each substitution, so that no value can change how it parses. */
export interface MarkedYaml {
  readonly text: string;
  readonly substitutions: readonly Substitution[];
  /** The file's line for each line of `text`, where Jinja blocks have moved them. */
  readonly lines?: readonly number[];
}

// Private-use characters are ordinary letters to YAML, in every style of scalar.
const MARKER = /\uE000(\d+)\uE001/;
const LINE_MARKER = /\uE002(\d+)\uE003/g;
const ENV_VAR =
  /\{\{-?\s*env_var\(\s*(['"])(\w+)\1\s*(?:,\s*(?:default\s*=\s*)?(?:'([^'\\\n]*)'|"([^"\\\n]*)"|(-?[\d.]+|[Tt]rue|[Ff]alse))\s*)?\)\s*-?\}\}/g;

export function markEnvVars(source: string, environment: Environment): MarkedYaml {
  const substitutions: Substitution[] = [];
  const text = source.replace(ENV_VAR, (call, _quote, variable: string, single, double, bare) => {
    const value = environment[variable];
    const marker = mark(substitutions, {
      variable,
      value: value ?? single ?? double ?? bare,
      fromEnvironment: value !== undefined,
    });
    return marker + '\n'.repeat(call.split('\n').length - 1);
  });
  return { text, substitutions };
}

/** The same for `${NAME}` and `${NAME:-default}`. */
export function markShellVariables(source: string, environment: Environment): MarkedYaml {
  const substitutions: Substitution[] = [];
  const text = source.replace(
    /\$\{(\w+)(?::-([^{}\n]*))?\}/g,
    (_call, variable: string, fallback?: string) => {
      const value = environment[variable];
      const fromEnvironment = fallback === undefined ? value !== undefined : Boolean(value);
      return mark(substitutions, { variable, value: fromEnvironment ? value : fallback, fromEnvironment });
    },
  );
  return { text, substitutions };
}

/** Runs whatever Jinja `markEnvVars` left, and marks the result of each expression in the same way. */
export async function markJinja(
  marked: MarkedYaml,
  file: string,
  environment: Environment,
): Promise<MarkedYaml> {
  if (!/\{[{%#]/.test(marked.text)) return marked;
  const { Template } = await import('@huggingface/jinja');
  const substitutions = [...marked.substitutions];
  const expressions: string[] = [];
  let line = 0;
  const source = `${marked.text}\n`.replace(
    /\{\{-?([^{}]*?)-?\}\}|\{%[^%]*%\}|\n/g,
    (match, expression?: string) => {
      line += match.split('\n').length - 1;
      if (match === '\n') return `\uE002${line}\uE003\n`;
      return expression ? `{{ ldk_mark(${expressions.push(expression.trim()) - 1}, ${expression}) }}` : match;
    },
  );
  const functions = {
    env_var: (name: string, fallback?: string | Map<string, { value: unknown }>): unknown =>
      environment[name] ?? (fallback instanceof Map ? fallback.get('default')?.value : fallback),
    user: (): string => environment.USER ?? userInfo().username,
    ldk_mark(index: number, value: unknown): string {
      const expression = expressions[index] ?? '';
      const unset = unsetIn(expression, environment);
      return mark(substitutions, {
        variable: unset ?? expression,
        value: unset ? undefined : value?.toString(),
        fromEnvironment: true,
      });
    },
  };
  try {
    const rendered = new Template(source).render(functions);
    const lines = rendered.split('\n').map((text) => Number([...text.matchAll(LINE_MARKER)][0]?.[1] ?? line));
    return { text: rendered.replace(LINE_MARKER, ''), substitutions, lines };
  } catch (cause) {
    throw new UserError(`The Jinja in ${file} does not run: ${(cause as Error).message}`, {
      code: 'yaml',
      place: { file },
      fix: "Check each {{ … }} and {% … %}, also in comments. A variable reads {{ env_var('NAME', 'default') }}.",
    });
  }
}

/** A filter such as `join` would drop an unset variable without a word. An expression that has a choice may expect one. */
function unsetIn(expression: string, environment: Environment): string | undefined {
  if (/\b(?:or|and|if|is|not|in|default|d)\b|[=!]=/.test(expression.replace(/'[^']*'|"[^"]*"/g, '')))
    return undefined;
  return [...expression.matchAll(/env_var\(\s*['"](\w+)['"]\s*\)/g)]
    .map(([, name = '']) => name)
    .find((name) => environment[name] === undefined);
}

export function splitAtMarkers(text: string, { substitutions }: MarkedYaml): TextPart[] {
  if (substitutions.length === 0) return [text];
  return text
    .split(MARKER)
    .map((piece, index) => (index % 2 === 0 ? piece : (substitutions[Number(piece)] ?? '')))
    .filter((part) => part !== '');
}

export function mark(substitutions: Substitution[], substitution: Substitution): string {
  return `\uE000${substitutions.push(substitution) - 1}\uE001`;
}
