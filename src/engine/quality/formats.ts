/** Patterns for Trino's regexp_like, shared by the valid_* audits and the dq setting `valid format`. */
export const FORMATS = {
  uuid: '(?i)^[0-9a-f]{8}-[0-9a-f]{4}-[1-5][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}\\z',
  email: '(?i)^[a-z0-9_.+-]+@[a-z0-9-]+\\.[a-z0-9.-]+\\z',
  url: '^(?:https?|ftp)://[^\\s/$.?#]\\S+\\z',
  integer: '^[-+]?[0-9]+\\z',
} as const;
