import * as z from 'zod';
import { defineTool, keys } from './tool.ts';

export const run = defineTool({
  name: 'run',
  title: 'Load what is due',
  description:
    'Does what `ldk run` does: loads the intervals that are due, from the models as they were last applied, then ' +
    'runs their quality checks. It returns when the run has ended, which can take minutes, and does nothing if ' +
    'nothing is due. It never applies edited files and never restates: those take `ldk plan`, which is for the user.',
  input: keys({
    models: z
      .array(z.string().regex(/^[^\0]{1,1000}$/))
      .max(100)
      .optional()
      .describe(
        'Only these SQL models and what they read: `schema.table`, `schema.*` or `tag:name`. By default all.',
      ),
  }),
  // A FULL model's rows are replaced, which is more than adding to them.
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  async answer({ models = [] }, kit, call) {
    const report = await kit.run(models, call);
    return {
      ...report,
      ...(report.loaded.length === 0 && { note: 'Nothing was due, so nothing was loaded.' }),
    };
  },
});
