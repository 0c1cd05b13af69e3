import { type Place, UserError } from '../../core/errors.ts';
import { readTextFile } from '../files/text-file.ts';
import { parseProperties, placedLines } from '../manifest/blocks.ts';
import { connectorName, type WrittenProperties } from './values.ts';

/** A Trino catalog file. `namedAt` is where the user asked for it. */
export function readPropertiesFile(root: string, file: string, namedAt: Place): WrittenProperties {
  const lines = placedLines(readTextFile(root, file, namedAt), { file });
  const properties = Object.fromEntries(parseProperties(lines).map(({ key, ...written }) => [key, written]));
  const connector = properties['connector.name'];
  if (connectorName.safeParse(connector?.value).success) return properties;
  throw new UserError(`${file} names no connector.`, {
    code: 'catalog-settings',
    place: connector?.place ?? { file },
    fix: 'Give it a line such as connector.name=postgresql, with no quotes and no comment after it.',
  });
}
