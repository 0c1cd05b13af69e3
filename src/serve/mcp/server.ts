import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { type BugReporter, failureOf } from '../failure.ts';
import { about } from './about.ts';
import { catalog } from './catalog.ts';
import { data } from './data.ts';
import { diff } from './diff.ts';
import { boundedJson, MAX_OUTPUT } from './output.ts';
import { activity, lineage, quality } from './project-tools.ts';
import { run } from './run.ts';
import type { Call, Kit, Tool } from './tool.ts';

const TOOLS: readonly Tool[] = [about, catalog, lineage, quality, data, diff, run, activity];

/** The others show sample rows and error messages, which no policy covers, or they write. */
const GROUP_TOOLS: readonly Tool[] = [about, data];

const GROUP_INSTRUCTIONS =
  'A semantic layer, whose members are named `model.member`. Call `about` first, then `data` for numbers.';

const INSTRUCTIONS =
  'A data project on Trino. SQL models are its tables, named `schema.table`. Semantic models and metrics sit on ' +
  'top of them, and their members are named `model.member`. Call `about` first, then `data` for numbers. ' +
  '`lineage`, `quality` and `activity` tell where the numbers come from, and whether to trust them. ' +
  '`diff` shows what a dev environment changes, and `catalog` finds any table or column.';

/** How long calls may still take once the input has closed. Clients wait about two seconds for the exit. */
const LAST_ANSWERS_MS = 1000;

interface Session {
  readonly input: Readable;
  readonly output: Writable;
  readonly version: string;
  readonly signal: AbortSignal;
  readonly reportBug: BugReporter;
}

/** Serves one client until the input closes or `signal` aborts. Every call has ended by the time it returns. */
export async function serveMcp(
  kit: Kit,
  { input, output, version, signal, reportBug }: Session,
): Promise<void> {
  const [tools, instructions] = kit.backend.askedAs
    ? [GROUP_TOOLS, GROUP_INSTRUCTIONS]
    : [TOOLS, INSTRUCTIONS];
  const server = new McpServer({ name: 'ldk', version }, { instructions });
  const calls = new Set<Promise<CallToolResult>>();
  for (const tool of tools) {
    const { name, title, description, annotations } = tool;
    server.registerTool(
      name,
      { title, description, annotations, inputSchema: tool.input },
      (given, extra) => {
        const progressToken = extra._meta?.progressToken;
        let progress = 0;
        const report = (message: string): void => {
          if (progressToken === undefined) return;
          const params = { progressToken, progress: ++progress, message };
          extra.sendNotification({ method: 'notifications/progress', params }).catch(reportBug);
        };
        const result = resultOf(tool, given, kit, { signal: extra.signal, report }, reportBug);
        calls.add(result);
        return result.finally(() => calls.delete(result));
      },
    );
  }
  const ended = new Promise<void>((resolve) => {
    server.server.onclose = resolve;
    input.once('end', resolve).once('close', resolve);
    signal.addEventListener('abort', () => resolve());
    if (signal.aborted) resolve();
  });
  await server.connect(new StdioServerTransport(input, output));
  await ended;
  await lastAnswers(calls);
  // This cancels the calls that are left.
  await server.close();
  await Promise.all(calls);
}

/** The SDK takes a turn of the event loop to start a call, and another to send its answer. */
async function lastAnswers(calls: ReadonlySet<Promise<unknown>>): Promise<void> {
  await sleep(0);
  await Promise.race([Promise.all(calls), sleep(LAST_ANSWERS_MS, undefined, { ref: false })]);
  await sleep(0);
}

/** A fault is a result too, so that the model reads it and can mend its call. */
async function resultOf(
  tool: Tool,
  given: Record<string, unknown>,
  kit: Kit,
  call: Call,
  reportBug: BugReporter,
): Promise<CallToolResult> {
  try {
    const text = boundedJson(await tool.answer(given, kit, call));
    return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text) };
  } catch (error) {
    const { message, details, fix } = failureOf(error, reportBug, kit.backend.environment);
    const [cause, cure] = [[message, ...details].join('\n'), fix].map((text) =>
      text.slice(0, MAX_OUTPUT / 3),
    );
    return { isError: true, content: [{ type: 'text', text: `${cause}\nFix: ${cure}` }] };
  }
}
