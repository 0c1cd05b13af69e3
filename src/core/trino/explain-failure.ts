import { type Place, TRANSLATED_LINE } from '../errors.ts';
import { placeAt, type Sql } from '../sql/fragment.ts';
import type { Address } from './connection-error.ts';
import type { PageError } from './page.ts';
import { QueryError, queryLink } from './query-error.ts';

const MORE_MEMORY =
  "Make the query read less. Or raise trino.memory in ldk.yaml, or the deploy manifest's -Xmx and memory caps, and run `ldk up`.";
const CHECK_CLUSTER =
  'Check the cluster with `ldk status` and `ldk logs`; `ldk up` restarts what has stopped.';
const MISSING_TABLE =
  'Check the name. A source table needs a file under fixtures/<catalog>/<schema>/, then `ldk up`.';
const BAD_VALUE = 'Correct the value, or use TRY_CAST or TRY(…) to get NULL in its place.';
const NAN_PARTITION =
  'Trino cannot change a table that has NaN in a partition column. Make it NULL there: IF(is_nan(x), NULL, x).';
const TOO_DEEP =
  'The query, with the views under it, is nested too deeply for Trino. In a chain of over 50 VIEW models, make some FULL.';
const UNKNOWN_TO_TRINO = ['SYNTAX_ERROR', 'FUNCTION_NOT_FOUND'];
const RESPELL =
  "SQLMesh's translation of this is not valid on Trino. Write it another way, or give the model `dialect trino` and Trino SQL.";

const FIXES: Readonly<Record<string, string>> = {
  SYNTAX_ERROR: "Correct the SQL. It must be in Trino's dialect.",
  CATALOG_NOT_FOUND: 'Check the name, or add the catalog to ldk.yaml or under fixtures/ and run `ldk up`.',
  SCHEMA_NOT_FOUND: MISSING_TABLE,
  TABLE_NOT_FOUND: MISSING_TABLE,
  MISSING_CATALOG_NAME: 'Write the name in full, as catalog.schema.table.',
  MISSING_SCHEMA_NAME: 'Write the name with its schema, as schema.table or catalog.schema.table.',
  COLUMN_NOT_FOUND: "Check the column's name. Text goes in single quotes; double quotes name a column.",
  AMBIGUOUS_NAME: "Put the table's name or alias before the column.",
  FUNCTION_NOT_FOUND: 'Check the name and the types of the arguments; `ldk sql "SHOW FUNCTIONS"` lists them.',
  TYPE_MISMATCH:
    'CAST one side so that the types agree: Trino never converts text to a number or a date by itself.',
  EXPRESSION_NOT_AGGREGATE: 'Add the column to GROUP BY, or aggregate it.',
  DIVISION_BY_ZERO: 'Divide by NULLIF(divisor, 0).',
  INVALID_CAST_ARGUMENT: BAD_VALUE,
  NUMERIC_VALUE_OUT_OF_RANGE: 'CAST to a wider type, such as BIGINT or DECIMAL(38, 2).',
  SUBQUERY_MULTIPLE_ROWS: 'Make the subquery return one row, or use IN or a join.',
  PERMISSION_DENIED:
    'A catalog that ldk does not host is read-only, unless ldk.yaml marks it `writable: true`.',
  VIEW_IS_STALE: 'A table under the view has changed. Create the view again; for a model, run `ldk plan`.',
  STACK_OVERFLOW: TOO_DEEP,
  QUERY_TEXT_TOO_LARGE: 'Shorten the statement. Rows of data belong in a seed or a fixture file.',
  ICEBERG_TOO_MANY_OPEN_PARTITIONS:
    'Partition by something coarser, such as day(…), month(…) or bucket(…), or raise the catalog property iceberg.max-partitions-per-writer.',
  KORALIUM_CONNECTION_ERROR: "Start the service, or correct the catalog's address, certificates or timeout.",
  KORALIUM_TOKEN_ERROR: 'Give the catalog a valid token, or send one as the extra credential auth_token.',
  KORALIUM_QUERY_ERROR: "Read the service's log. EXPLAIN shows the SQL that it is sent.",
  KORALIUM_REPLY_ERROR: 'Correct the service, or check that the url is that of a Koralium service.',
  EXCEEDED_LOCAL_MEMORY_LIMIT: MORE_MEMORY,
  EXCEEDED_GLOBAL_MEMORY_LIMIT: MORE_MEMORY,
  CLUSTER_OUT_OF_MEMORY: MORE_MEMORY,
  SERVER_STARTING_UP: 'Run `ldk up`, which waits until the cluster is ready.',
  USER_CANCELED: 'Someone cancelled the statement. Run the command again.',
  ADMINISTRATIVELY_KILLED: 'Someone killed the statement. Run the command again.',
  ABANDONED_QUERY: 'Trino drops a result that goes unread for five minutes. Send it to a file instead.',
};

const ASK_OPERATORS =
  "Run the command again. If it fails the same way, give the cluster's operators the query's id.";
const READ_LESS = "Make the query read less, or ask the cluster's operators for more memory.";
const CHECK_NAME = 'Check the name, and that this user may see it. Fixtures exist on the local cluster only.';

/** In place of the advice that holds for the local cluster only. */
const REMOTE_FIXES: Readonly<Record<string, string>> = {
  CATALOG_NOT_FOUND: CHECK_NAME,
  SCHEMA_NOT_FOUND: CHECK_NAME,
  TABLE_NOT_FOUND: CHECK_NAME,
  PERMISSION_DENIED: "Use a user or a role that has this right, or ask the cluster's operators for it.",
  VIEW_IS_STALE:
    'A table under the view has changed. Create the view again; for a model, plan it on this cluster.',
  INVALID_SESSION_PROPERTY: 'Correct the session property. `SHOW SESSION` lists those that the cluster has.',
  EXCEEDED_LOCAL_MEMORY_LIMIT: READ_LESS,
  EXCEEDED_GLOBAL_MEMORY_LIMIT: READ_LESS,
  CLUSTER_OUT_OF_MEMORY: READ_LESS,
  QUERY_QUEUE_FULL: 'The cluster is busy. Run the command again later.',
  SERVER_STARTING_UP: 'Run the command again once the cluster has started.',
};

/** A Java exception, as Trino reports it. */
interface Failure {
  readonly type?: string;
  readonly message?: string;
  readonly cause?: Failure;
}

const STORE_CLIENT = /^(software\.amazon\.awssdk|com\.azure|com\.google\.cloud\.storage)\./;
const CHECK_STORE =
  "Check the address and the keys of this catalog's store, and that they may reach the table's files.";

/** Trino's report of a failed statement, retold in terms of the user's files. */
export function explainFailure(
  error: PageError & { readonly failureInfo?: Failure },
  queryId: string,
  statement: Sql,
  server: Address,
): QueryError {
  const { errorName } = error;
  // That position counts lines of the statement as sent, which the user never saw.
  const message = (error.message ?? errorName).replace(/^line \d+:\d+: /, '');
  const isRemote = server.place !== undefined;
  const ofStore = storeFault(error.failureInfo);
  const place = placeOf(error, statement);
  const isMistranslated = place && TRANSLATED_LINE in place && UNKNOWN_TO_TRINO.includes(errorName);
  const fix = isMistranslated ? RESPELL : ofStore && !isRemote ? CHECK_STORE : fixFor(error, isRemote);
  const whole = ofStore && !message.includes(ofStore) ? `${message}: ${ofStore}` : message;
  const link = queryLink(server.url, queryId);
  return new QueryError(whole, { errorName, queryId, link, fix, place });
}

/** The connectors say only which table they could not read, and leave the store's answer among the causes. */
function storeFault(failure: Failure | undefined): string | undefined {
  return failure && (STORE_CLIENT.test(failure.type ?? '') ? failure.message : storeFault(failure.cause));
}

function fixFor({ errorName, errorType, message }: PageError, isRemote: boolean): string {
  const known = (isRemote ? REMOTE_FIXES[errorName] : undefined) ?? FIXES[errorName];
  if (known) return known;
  if (message === 'cannot use NaN as range bound') return NAN_PARTITION;
  // Trino names the overflow only in some phases.
  if (message?.endsWith('java.lang.StackOverflowError')) return TOO_DEEP;
  if (errorType === 'USER_ERROR') return 'Correct the SQL.';
  return isRemote ? ASK_OPERATORS : CHECK_CLUSTER;
}

/** A failure at run time has no position. The user must still learn that Trino ran other text than the file's. */
function translatedPlace({ origins }: Sql): Place | undefined {
  const place = origins.find((origin) => TRANSLATED_LINE in origin.place)?.place;
  const note = { [TRANSLATED_LINE]: 'Trino ran a translation of this SQL, which `ldk render` shows.' };
  return place && { ...place, ...note };
}

function placeOf({ errorLocation, message }: PageError, statement: Sql): Place | undefined {
  if (!errorLocation) return translatedPlace(statement);
  if (message?.includes("input '<EOF>'")) return statement.origins.at(-1)?.place;
  return placeAt(statement, errorLocation.lineNumber, errorLocation.columnNumber);
}
