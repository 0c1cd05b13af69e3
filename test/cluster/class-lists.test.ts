import { expect, test } from 'vitest';
import { mergeClassLists } from '../../src/cluster/native/class-lists.ts';

test("numbers each class once, and keeps a plugin's classes under their parents", () => {
  const coordinator = `# NOTE: Do not modify this file.
java/lang/Object id: 0
com/Shared id: 1
com/Shared id: 2 super: 0 source: /nodes 1/plugins/tpch/a-1.jar
@lambda-proxy com/Shared run ()V
`;
  const worker = `java/lang/Object id: 0
java/io/Closeable id: 1
com/Shared id: 5 super: 0 source: /nodes 2/plugins/iceberg/a-1.jar
com/Writer id: 6 super: 5 interfaces: 1 0 source: /nodes 2/plugins/iceberg/b-5.jar
@lambda-proxy com/Shared run ()V
com/Half id: 7 super: 0 source: /nod`;
  expect(mergeClassLists([coordinator, '', worker])).toBe(`java/lang/Object id: 0
com/Shared id: 1
com/Shared id: 2 super: 0 source: /nodes 1/plugins/tpch/a-1.jar
@lambda-proxy com/Shared run ()V
java/io/Closeable id: 3
com/Writer id: 4 super: 2 interfaces: 3 0 source: /nodes 2/plugins/iceberg/b-5.jar
`);
});

test("keeps Java 17's bare names", () => {
  expect(mergeClassLists(['a/A\na/B\n', 'a/A\na/C\n'])).toBe('a/A\na/B\na/C\n');
});
