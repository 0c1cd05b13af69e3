import { UserError } from '../../core/errors.ts';
import { functionNameOf } from '../../core/sql/determinism.ts';
import { relationItems } from '../../core/sql/edited-items.ts';
import { type Tokens, tokensOf } from '../../core/sql/lexer.ts';
import { treeLineage } from '../../core/sql/lineage/query-lineage.ts';
import type { Use } from '../../core/sql/lineage/uses.ts';
import { queryOf } from '../../core/sql/select-scope.ts';
import { ancestors, childOf, descendants } from '../../core/sql/syntax.ts';
import type { Row, Trino } from '../../core/trino/trino.ts';
import { bindInputs, type TestSql } from '../../engine/quality/unit/bind-inputs.ts';
import { type DataRow, fromValue } from '../../engine/quality/unit/datum.ts';
import { MAX_ROWS, tooManyRows } from '../../engine/quality/unit/read-rows.ts';
import type { UnitTest } from '../../engine/quality/unit/read-tests.ts';
import { diffRows } from '../../engine/quality/unit/row-diff.ts';
import type { Project } from '../../project/project.ts';
import { type Inputs, isOrderable } from './live-rows.ts';
import type { Rows } from './test-file.ts';

const RANDOM = ['RAND', 'RANDOM', 'SHUFFLE', 'UUID'];
/** A table is left with this many rows, if the output needs no more. */
const FEW_ROWS = 3;
const MAX_SHRINKING_QUERIES = 60;

/** Runs a model's query on given rows, exactly as a unit test would. */
export class Trial {
  /** The columns that differ on every run, which outputs leave out. */
  random: readonly string[] = [];
  readonly #trino: Trino;
  readonly #project: Project;
  readonly #test: UnitTest;

  constructor(trino: Trino, project: Project, test: UnitTest) {
    this.#trino = trino;
    this.#project = project;
    this.#test = test;
  }

  /** Refuses a query in which chance decides the rows. */
  async findRandomColumns(empty: Inputs): Promise<void> {
    const { query, bind } = await this.#sqlFor(empty);
    const tree = queryOf(tokensOf(bind(query).text));
    if (!tree) return;
    const items = new Set(relationItems(tree));
    const hit = descendants(tree)
      .filter((node) => node.type === 'sampleType' || RANDOM.includes(functionNameOf(node) ?? ''))
      .map((node) => ancestors(node).find((outer) => items.has(outer)));
    if (hit.length === 0) return;
    const tables = { catalog: '', columnsOf: () => undefined };
    const { outputs, rows } = treeLineage(tree, tables, new Set(hit.flatMap((item) => item ?? [])));
    const isHit = (uses: readonly Use[]): boolean => uses.some(({ unknown }) => unknown !== undefined);
    this.random = outputs.filter(({ uses }) => isHit(uses)).flatMap(({ name }) => name ?? []);
    if (!hit.includes(undefined) && !isHit(rows) && this.random.length < outputs.length) return;
    throw new UserError(
      `Chance decides the rows of ${this.#test.model.key}, so no test would pass every time.`,
      {
        code: 'unit-test',
        place: this.#test.model.place,
        fix: 'Write a test of one of its CTEs instead, with outputs.ctes.',
      },
    );
  }

  async output(
    inputs: Inputs,
    edit: (query: Tokens) => Tokens = (query) => query,
  ): Promise<Rows & { readonly all: Rows['columns'] }> {
    const { query, bind } = await this.#sqlFor(inputs);
    let all: Rows['columns'] = [];
    const rows: Row[] = [];
    for await (const page of this.#trino.stream(bind(edit(query)))) {
      if (rows.length + page.rows.length > MAX_ROWS) throw tooManyRows(this.#test.model.place);
      all = page.columns.map(({ name, type }) => ({ name: name.toLowerCase(), type }));
      rows.push(...page.rows);
    }
    const isKept = (_: unknown, index: number): boolean => !this.random.includes(all[index]?.name ?? '');
    return { all, columns: all.filter(isKept), rows: rows.map((row) => row.filter(isKept)) };
  }

  /** Whether the output is the same in whatever order the rows arrive, and its own order has no ties. */
  async isStable(inputs: Inputs): Promise<boolean> {
    const output = await this.output(inputs);
    for (const reorder of [
      (rows: readonly Row[]) => rows.toReversed(),
      (rows: readonly Row[]) => [...rows.slice(1), ...rows.slice(0, 1)],
    ]) {
      const reordered = new Map(
        [...inputs].map(([key, input]) => [key, { ...input, rows: reorder(input.rows) }]),
      );
      if (!isSame(output, await this.output(reordered), false)) return false;
    }
    const positions = output.all.flatMap((column, index) =>
      isOrderable(column) && !this.random.includes(column.name) ? index + 1 : [],
    );
    const { query } = await this.#sqlFor(inputs);
    const end = childOf(queryOf(query)?.children.at(-1), 'orderBy')?.end;
    if (end === undefined) return true;
    for (const direction of ['ASC NULLS LAST', 'DESC NULLS FIRST']) {
      const tieBreakers = tokensOf(positions.map((position) => `, ${position} ${direction}`).join(''));
      if (
        !isSame(output, await this.output(inputs, (tokens) => tokens.toSpliced(end, 0, ...tieBreakers)), true)
      )
        return false;
    }
    return true;
  }

  /** Drops runs of rows, ever shorter ones, for as long as `isGood` holds of the output. */
  async shrink(start: Inputs, isGood: (output: Rows) => boolean): Promise<Inputs> {
    let [inputs, queries] = [start, 0];
    for (let run = Math.max(...[...start.values()].map(({ rows }) => rows.length)) >> 1; run > 0; run >>= 1) {
      for (const [key, { columns }] of start) {
        let rows = inputs.get(key)?.rows ?? [];
        for (let at = rows.length - run; at >= 0 && rows.length - run >= FEW_ROWS; at -= run) {
          if (++queries > MAX_SHRINKING_QUERIES) return inputs;
          const fewer = rows.toSpliced(at, run);
          const smaller = new Map(inputs).set(key, { columns, rows: fewer });
          if (isGood(await this.output(smaller))) [inputs, rows] = [smaller, fewer];
        }
      }
    }
    return inputs;
  }

  #sqlFor(inputs: Inputs): Promise<TestSql> {
    const { place } = this.#test.model;
    const data = [...inputs].map(
      ([key, input]) => [key, { place, columns: input.columns, rowsFor: () => dataRows(input) }] as const,
    );
    return bindInputs({ ...this.#test, inputs: new Map(data) }, this.#project, async () => undefined);
  }
}

export function isSame(one: Rows, other: Rows, ordered: boolean): boolean {
  return !diffRows({ columns: one.columns, expected: dataRows(one), actual: dataRows(other), ordered });
}

function dataRows({ columns, rows }: Rows): DataRow[] {
  return rows.map((row) => new Map(columns.map(({ name }, index) => [name, fromValue(row[index])])));
}
