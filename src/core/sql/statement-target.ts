import { dottedName } from './grammar.ts';
import { keyAt, type Nodes } from './token-groups.ts';

const OBJECT = '(?:TABLE|(?:MATERIALIZED )?VIEW)';

/** The keywords in front of the table that a statement creates, changes or describes. */
const BEFORE_TARGET = new RegExp(
  `^(?:${[
    '(?:INSERT|MERGE) INTO',
    'DELETE FROM',
    'UPDATE|ANALYZE|DESCRIBE(?! INPUT | OUTPUT )',
    `(?:CREATE(?: OR REPLACE)?|ALTER|DROP|TRUNCATE|REFRESH|SHOW CREATE) ${OBJECT}(?: IF(?: NOT)? EXISTS)?`,
    `COMMENT ON (?:${OBJECT}|COLUMN)`,
    'SHOW (?:STATS FOR|COLUMNS (?:FROM|IN))',
    '(?:GRANT|REVOKE|DENY) .*?\\bON(?! SCHEMA )(?: TABLE)?',
  ].join('|')}) `,
);

const LONGEST_PREFIX = 20;

/** Where the name of a statement's target starts, and how many dotted parts it has. A query has no target. */
export function findTarget(nodes: Nodes): { start: number; length: number } | undefined {
  const keys = nodes.slice(0, LONGEST_PREFIX).map(({ key }) => `${key} `);
  const prefix = BEFORE_TARGET.exec(keys.join(''))?.[0];
  if (prefix === undefined) return undefined;
  const start = prefix.split(' ').length - 1;
  const endsInColumn = keyAt(nodes, start - 1) === 'COLUMN';
  return { start, length: dottedName(nodes, start).length - (endsInColumn ? 1 : 0) };
}
