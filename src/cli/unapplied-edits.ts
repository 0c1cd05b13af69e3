import { unappliedModels } from '../engine/goals.ts';
import type { Writer } from '../engine/writer.ts';
import type { Model } from '../project/model.ts';
import { count } from '../words.ts';

/** For commands that use the applied definitions, whatever the files now say. */
export function noteUnappliedEdits(writer: Writer, local: readonly Model[], environment: string): void {
  const edited = unappliedModels(writer, local, environment);
  if (edited.length === 0) return;
  writer.progress.note(
    `Using the applied models. Edits to ${count(edited.length, 'model')}, such as ${edited[0]}, wait for \`ldk plan\`.`,
  );
}
