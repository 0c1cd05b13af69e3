import type { Properties } from './properties.ts';

export type Catalog = {
  readonly name: string;
  /** Beside those that ldk writes for its kind. A secret appears here only as `${ENV:NAME}`. */
  readonly properties?: Properties;
  /** The values of ldk's own variables. They may be secrets, so no file holds them. */
  readonly variables?: Properties;
} & (
  | { readonly kind: 'iceberg' | 'tpch' }
  | { readonly kind: 'postgres'; readonly image?: string | undefined }
  | { readonly kind: 'properties'; readonly writable: boolean }
);
