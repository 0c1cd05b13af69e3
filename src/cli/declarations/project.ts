import type { Declaration } from '../command.ts';

export const projectCommands: readonly Declaration[] = [];
