import { count } from '../core/words.ts';
import { absentSources } from '../workflows/check/absent-sources.ts';
import { type CheckRequest, gatherFacts } from '../workflows/check/facts.ts';
import { writeStubs } from '../workflows/missing-sources/stubs.ts';
import type { CommandContext } from './command.ts';
import { confirm } from './terminal/prompt.ts';

/** `--yes` is no answer: a script that passes it would then build on empty tables, and succeed. */
export function mayOfferStubs({ interactive, json, yes }: CommandContext): boolean {
  return interactive && !json && !yes;
}

/** True if it wrote any. */
export async function stubAbsentSources(
  context: CommandContext,
  request: CheckRequest,
  consent: 'given' | 'ask' = 'given',
): Promise<boolean> {
  const facts = await gatherFacts(request);
  const sources = await absentSources(facts);
  if (sources.length === 0) return false;
  const question = `Write ${count(sources.length, 'empty fixture')}, and declare the columns?`;
  if (consent === 'ask' && !(await confirm(context, question))) return false;
  const files = await writeStubs((await facts.sources()).project, sources);
  context.progress.note(
    [
      'Wrote these files. Add rows to the fixtures, and check the declared types, which are guessed from the SQL:',
      ...files.map((file) => `  ${file}`),
    ].join('\n'),
  );
  return true;
}
