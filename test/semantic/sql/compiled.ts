import { Cursor } from '../../../src/semantic/sql/read/cursor.ts';
import { readSelect } from '../../../src/semantic/sql/read/parser.ts';
import { compileSql } from '../../../src/semantic/sql/statement.ts';
import { libraryLayer } from './library.ts';

export function compiled(sql: string, layer = libraryLayer()) {
  return compileSql(layer, readSelect(new Cursor(sql)), { now: 0 });
}
