import { expect, test } from 'vitest';
import { refuseLongNames } from '../../../src/engine/load/write/postgres.ts';
import { findFixtures } from '../../../src/project/fixtures.ts';
import { scratchProject } from '../../support/scratch-project.ts';

const fixtureNamed = (table: string) =>
  findFixtures(scratchProject({ [`fixtures/c/s/${table}.csv`]: 'a\n' }).root);

test('a name that PostgreSQL would cut short is refused', () => {
  const [longest, tooLong] = [fixtureNamed('t'.repeat(63)), fixtureNamed('t'.repeat(64))];
  expect(() => refuseLongNames(longest)).not.toThrow();
  expect(() => refuseLongNames(tooLong)).toThrow('up to 63 bytes');
});
