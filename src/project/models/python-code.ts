import type { Model } from './model.ts';

interface Executable {
  readonly kind?: string;
  readonly payload: string;
  /** Set for a value that may be a secret, which `payload` then lacks. Of a blueprint's variables, it lacks `keys`. */
  readonly read?: { readonly digest: string; readonly keys?: readonly string[] };
}

/** Python as state keeps it, with all that it calls in the project. It holds no variable's value. */
export interface PythonCode {
  readonly code: Readonly<Record<string, Executable>>;
  /** Of its source, whatever the layout. */
  readonly digest: string;
  /** The names in its model's scope that it reads. */
  readonly variables: readonly string[];
  /** That of its queries. */
  readonly dialect: string;
}

export interface PythonFunction extends PythonCode {
  readonly entrypoint: string;
  /** Whether it may read `start` or `end`. */
  readonly usesWindow: boolean;
}

export interface Signals extends PythonCode {
  readonly calls: readonly { readonly name: string; readonly arguments: Readonly<Record<string, string>> }[];
}

/** For people to read: the model's function, then those that it calls. */
export function pythonSource({ code, entrypoint }: Pick<PythonFunction, 'code' | 'entrypoint'>): string {
  const others = Object.entries(code).flatMap(([name, { kind = 'definition', payload }]) =>
    kind === 'definition' && name !== entrypoint ? payload : [],
  );
  return [code[entrypoint]?.payload, ...others].join('\n\n');
}

/** That of a model that is written in Python. With `is_sql=True`, its query is only a call of the function. */
export function writtenPython({ python, query, place }: Model): string | undefined {
  if (python) return pythonSource(python);
  const entrypoint = /\.py$/i.test(place.file) && /^@(\w+)\(\)$/.exec(query?.text ?? '')?.[1];
  const code = query?.foreign?.context.code as PythonCode['code'];
  return entrypoint ? pythonSource({ code, entrypoint }) : undefined;
}
