/** The local cluster as it now runs. */
export interface RunningNodes {
  /** Differs after every start of a node. */
  readonly id: string | undefined;
  /** Session properties for statements over few rows, where this release has been measured with them. */
  readonly smallQueries: Readonly<Record<string, string>> | undefined;
  /** The same for a query that aggregates few rows, and writes none. */
  readonly smallReads: Readonly<Record<string, string>> | undefined;
  /** The same for one that has about a group for each row. */
  readonly manyGroups: Readonly<Record<string, string>> | undefined;
}
