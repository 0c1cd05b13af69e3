#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import type { Execute } from './command.ts';
import { buildProgram } from './program.ts';

// `commands.cjs` is execute.ts with all that it imports. Help and wrong usage need none of it.
const execute: Execute = async (call) => {
  const { withBundle } = await import('./compiled-bundle.ts');
  const url = new URL('commands.cjs', import.meta.url);
  await withBundle(url, call.name, (bundle: { execute: Execute }) => bundle.execute(call));
};

const declarations = JSON.parse(readFileSync(new URL('declarations.json', import.meta.url), 'utf8'));
await buildProgram(declarations, execute).parseAsync();
