import { type Place, UserError } from '../errors.ts';

const QUERY_PAGE = '/ui/query.html?';

interface QueryErrorFacts {
  /** Trino's name for the fault, such as TABLE_NOT_FOUND. */
  readonly errorName: string;
  readonly queryId: string;
  /** To its page in Trino's web UI. */
  readonly link?: string | undefined;
  readonly fix: string;
  readonly place?: Place | undefined;
}

/** Trino rejected or failed a statement. */
export class QueryError extends UserError {
  readonly errorName: string;
  readonly queryId: string;
  readonly link: string | undefined;

  constructor(message: string, { errorName, queryId, link, fix, place }: QueryErrorFacts) {
    super(message, { code: 'query-failed', fix, place, details: [`Trino: ${errorName}, query ${queryId}`] });
    this.errorName = errorName;
    this.queryId = queryId;
    this.link = link;
  }
}

/** From the address that ldk uses. Trino's own `infoUri` may name a host that only its network knows. */
export function queryLink({ origin, pathname }: URL, queryId: string): string {
  return `${origin}${pathname.replace(/\/+$/, '')}${QUERY_PAGE}${encodeURIComponent(queryId)}`;
}

/** For a detail of an error that is kept. Trino soon forgets the page, and a gateway's address stays out of state. */
export function isQueryLink(detail: string): boolean {
  return detail.includes(QUERY_PAGE);
}

/** For a build's failure. A mistyped statement has a page too, but that says no more than its error. */
export function withQueryLink(error: unknown): unknown {
  const link = linkBehind(error);
  if (!link || !(error instanceof UserError)) return error;
  return new UserError(error.message, { ...error, details: [...error.details, link], cause: error });
}

function linkBehind(error: unknown): string | undefined {
  if (error instanceof QueryError) return error.link;
  return error instanceof Error ? linkBehind(error.cause) : undefined;
}

export function isQueryError(error: unknown, ...errorNames: readonly string[]): error is QueryError {
  return error instanceof QueryError && errorNames.includes(error.errorName);
}

export function isOutOfMemory(error: unknown): error is QueryError {
  return isQueryError(
    error,
    'EXCEEDED_LOCAL_MEMORY_LIMIT',
    'EXCEEDED_GLOBAL_MEMORY_LIMIT',
    'CLUSTER_OUT_OF_MEMORY',
  );
}
