export const API_PATH = '/api/v1';
export const QUERY_PATH = `${API_PATH}/query`;
export const PARQUET_SUFFIX = '.parquet';

/** When a client that is told to come back should do so. */
export const RETRY_AFTER = { 'Retry-After': '30' } as const;

export interface Links {
  readonly self: { readonly href: string };
  readonly result: { readonly href: string };
}

export function linksOf(statementId: string): Links {
  const href = `${QUERY_PATH}/statement/${statementId}`;
  return { self: { href }, result: { href: `${href}/result` } };
}
