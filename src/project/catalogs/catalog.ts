import type { LocalKind } from './catalog-types.ts';
import type { Properties } from './properties.ts';

export type Catalog = {
  readonly name: string;
  /** Beside those that ldk writes for its kind. A secret appears here only as `${ENV:NAME}`. */
  readonly properties?: Properties;
  /** The values of ldk's own variables. They may be secrets, so no file holds them. */
  readonly variables?: Properties;
  /** For the service behind it, in place of the official one. */
  readonly image?: string | undefined;
} & ({ readonly kind: LocalKind } | { readonly kind: 'properties'; readonly writable: boolean });
