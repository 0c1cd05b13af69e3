/** Python as state keeps it, with all that it calls in the project. It holds no variable's value. */
export interface PythonCode {
  readonly code: Readonly<Record<string, { readonly kind?: string; readonly payload: string }>>;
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
export function pythonSource({ code, entrypoint }: PythonFunction): string {
  const others = Object.entries(code).flatMap(([name, { kind = 'definition', payload }]) =>
    kind === 'definition' && name !== entrypoint ? payload : [],
  );
  return [code[entrypoint]?.payload, ...others].join('\n\n');
}
