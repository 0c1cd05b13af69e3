import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import { didYouMean } from '../../core/words.ts';
import type { Backend } from '../backend.ts';
import type { Facts } from '../overview/facts.ts';

/** What `ldk run --json` gave, with what it printed on the way. */
export interface RunReport {
  readonly environment: string;
  readonly loaded: readonly object[];
  readonly untimedRows?: readonly object[];
  readonly log: readonly string[];
}

export interface Call {
  /** Aborted when the client cancels the call, or goes away. */
  readonly signal: AbortSignal;
  /** Tells a client that asked for progress. */
  report(message: string): void;
}

/** What the tools work with. */
export interface Kit {
  readonly backend: Backend;
  facts(): Promise<Facts>;
  run(selectors: readonly string[], call: Call): Promise<RunReport>;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly input: Input;
  readonly annotations: ToolAnnotations;
  answer(input: z.output<Input>, kit: Kit, call: Call): Promise<object>;
}

export const READS_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

/** Lets `answer` take its type from `input`. */
export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool;
}

/** A key that it does not know is refused, never ignored. */
export function keys<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const unknown = issue.keys[0]?.slice(0, 80) ?? '';
      return `There is no argument ${unknown}. ${didYouMean(unknown, known)}Use: ${known.join(', ')}.`;
    },
  });
}

export const modelName = z.string().min(1).max(1000).optional();

export function paging(
  usual: number,
  most: number,
): { limit: z.ZodDefault<z.ZodInt>; offset: z.ZodDefault<z.ZodInt> } {
  return {
    limit: z.int().min(1).max(most).default(usual).describe('The most to return. A large answer has fewer.'),
    offset: z.int().min(0).default(0).describe('To continue, give the `nextOffset` of the answer before.'),
  };
}
