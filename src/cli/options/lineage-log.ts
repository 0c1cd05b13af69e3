import { resolve } from 'node:path';
import type { LineageLog } from '../../workflows/openlineage/log.ts';
import type { CommandContext } from '../command.ts';

export interface LineageOptions {
  readonly lineageLog?: string | undefined;
}

/** Undefined without the flag. Call it before any work, since it refuses a file that cannot be written. */
export async function lineageLogFrom(
  { dir, failAtEnd }: CommandContext,
  { lineageLog }: LineageOptions,
  command: string,
): Promise<LineageLog | undefined> {
  if (lineageLog === undefined) return undefined;
  const { openLineageLog } = await import('../../workflows/openlineage/log.ts');
  return openLineageLog(resolve(dir, lineageLog), command, failAtEnd);
}
