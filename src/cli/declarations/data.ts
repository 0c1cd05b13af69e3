import type { Declaration } from '../command.ts';

export const dataCommands: readonly Declaration[] = [];
