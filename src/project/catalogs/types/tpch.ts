import { type CatalogType, COMMON_KEYS } from '../catalog-type.ts';

export const tpch = {
  local: {
    keys: COMMON_KEYS,
    connector: 'tpch',
    holdsData: false,
    manifestKeys: /^tpch\./,
    properties: () => ({}),
  },
} satisfies CatalogType;
