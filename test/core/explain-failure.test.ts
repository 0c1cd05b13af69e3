import { expect, test } from 'vitest';
import { sql } from '../../src/core/sql/fragment.ts';
import { explainFailure } from '../../src/core/trino/explain-failure.ts';

// What Trino answers for a chain of 100, 150 and 400 views, which takes too long to build here.
test.each([
  ['STACK_OVERFLOW', 'USER_ERROR', 'statement is too large (stack overflow during analysis)'],
  [
    'GENERIC_INTERNAL_ERROR',
    'INTERNAL_ERROR',
    'com.google.common.util.concurrent.ExecutionError: java.lang.StackOverflowError',
  ],
  ['GENERIC_INTERNAL_ERROR', 'INTERNAL_ERROR', 'java.lang.StackOverflowError'],
])('an overflow of the stack points at a chain of views: %s, %s, %s', (errorName, errorType, message) => {
  const server = { url: new URL('http://127.0.0.1') };
  const { fix } = explainFailure({ errorName, errorType, message }, 'id', sql`SELECT 1`, server);
  expect(fix).toContain('VIEW models');
});
