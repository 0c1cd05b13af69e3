/** Set by `npm run test:all`. Each test behind it costs another start of Trino or SQLMesh, which CI has no time for. */
export const THOROUGH = Boolean(process.env.LDK_TEST_ALL);
