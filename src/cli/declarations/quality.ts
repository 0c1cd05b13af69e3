import type { Declaration } from '../command.ts';

export const qualityCommands: readonly Declaration[] = [];
