import type { Column } from '../../../core/sql/names.ts';
import type { CompiledQuery } from '../../compile.ts';
import type { SemanticLayer } from '../../layer.ts';
import type { Expression, Select } from '../read/tree.ts';
import type { StatementClock } from '../translate/function.ts';
import type { Relation } from '../translate/value.ts';
import type { Scope } from './scope.ts';

export type Scalar = string | bigint | null;

/** Rows that ldk knows by itself. A column is a `varchar`, a `bigint` or a `timestamp(0)`. */
export interface Listing {
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly Scalar[])[];
}

/** What a MySQL connection adds to the layer. */
export interface Server {
  readonly database: string;
  /** A table of information_schema. */
  table(name: string): Listing;
  /** Undefined: it is nothing of the server's. */
  value(reference: Expression<'variable' | 'call'>): Scalar | undefined;
}

/** Where a SELECT stands in its statement. */
export interface Planner {
  readonly layer: SemanticLayer;
  readonly clock: StatementClock;
  readonly server: Server | undefined;
  /** The queries of WITH by lower-case name, each with the planner of the place where it was written. */
  readonly named: ReadonlyMap<string, NamedQuery>;
  /** Of the SELECT that this is a subquery in. */
  readonly outer?: Scope | undefined;
  /** Gains each semantic query of the statement. They are its only way to read a table. */
  readonly compiled: CompiledQuery[];
  plan(select: Select, planner: Planner): Relation;
  /** An alias that nothing else in the statement has. */
  newAlias(): string;
}

export interface NamedQuery {
  readonly select: Select;
  readonly columns?: readonly string[] | undefined;
  readonly planner: Planner;
}

/** With the queries of the SELECT's own WITH. Each sees only those before it. */
export function enter(select: Select, around: Planner): Planner {
  let planner = around;
  for (const query of select.with)
    planner = {
      ...planner,
      named: new Map(planner.named).set(query.name.toLowerCase(), { ...query, planner }),
    };
  return planner;
}
