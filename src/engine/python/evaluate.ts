import { joinSql, type Sql, sql } from '../../core/sql/fragment.ts';
import type { Interval, MacroContext } from '../../core/sql/macro-context.ts';
import type { Column } from '../../core/sql/names.ts';
import { asSubquery, describeQuery } from '../../core/trino/describe.ts';
import type { Model } from '../../project/models/model.ts';
import { modelColumns, ownColumns, selectList } from '../columns.ts';
import type { Field } from '../load/fields.ts';
import { openParquet } from '../load/parquet/parquet-source.ts';
import { withScratchFolder } from '../load/scratch-folder.ts';
import type { Source } from '../load/source.ts';
import { boundQuery, callWithReader, type Reader } from './reading-call.ts';

/** All that a Python model returned or yielded. */
export interface PythonOutput {
  /** Whether it yielded nothing at all, which is how a model says that there is nothing to write. */
  readonly isNothing: boolean;
  /** The rows of its DataFrames. */
  readonly fields: readonly Field[];
  readonly source: Source;
  /** Its whole result, given a SELECT of those rows. It may have returned queries too. */
  select(rows: string): Sql;
}

/** Runs a Python model to its end, and keeps its rows on disk for the time of `use`. */
export function withPythonOutput<T>(
  model: Model,
  context: MacroContext & { readonly window: Interval },
  reader: Reader,
  use: (output: PythonOutput) => Promise<T>,
): Promise<T> {
  const { window, executionTime, stage, variables } = context;
  const columns = ownColumns(model, modelColumns(model, model.columns ?? []));
  const fields = columns.map((column, index) => ({ ...column, checkedAs: column.type, index }));
  return withScratchFolder(async (folder) => {
    const args = {
      python: model.python,
      file: model.place.file,
      folder,
      columns,
      window,
      executionTime,
      stage,
      variables,
    };
    const output = await callWithReader<{ files: string[]; queries: string[] } | null>(
      'evaluate',
      args,
      reader,
    );
    const queries: Sql[] = [];
    for (const text of output?.queries ?? []) {
      const query = boundQuery(text, reader);
      const queried = await describeQuery(reader.trino, query);
      queries.push(
        sql`\nUNION ALL SELECT ${selectList(model, columns, queried)} FROM ${asSubquery(query, queried)}`,
      );
    }
    return use({
      isNothing: !output,
      fields,
      source: filesSource(output?.files ?? [], columns, model),
      select: (rows) => joinSql([rows, ...queries]),
    });
  });
}

/** One file is open at a time. */
function filesSource(paths: readonly string[], columns: readonly Column[], { place }: Model): Source {
  return {
    header: { file: place.file },
    columns: columns.map(({ name }) => ({ name })),
    async *chunks() {
      for (const path of paths) {
        const file = await openParquet({ path, absolutePath: path });
        try {
          yield* file.chunks();
        } finally {
          await file.close?.();
        }
      }
    },
  };
}
