import type { Declaration } from '../command.ts';

export const modelCommands: readonly Declaration[] = [];
