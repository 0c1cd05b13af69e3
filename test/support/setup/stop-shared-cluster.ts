import { projectAt } from '../project-folder.ts';

// Vitest tears nothing down until every project has run, but the shared cluster's tests are over by now.
const root = process.env.LDK_TEST_SHARED_ROOT;
if (root) await projectAt(root).ldk('down');
