import type { Declaration } from '../command.ts';

export const clusterCommands: readonly Declaration[] = [];
