import { createInterface, type Interface } from 'node:readline';
import { UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { type Tokens, tokenize } from '../../core/sql/lexer.ts';
import { mayWrite } from '../../core/sql/read-only.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { CommandContext } from '../command.ts';
import { reportError } from '../terminal/report-error.ts';
import type { RowFormat } from '../terminal/rows.ts';
import { HISTORY_SIZE, type SqlHistory } from './history.ts';
import { printingAs, runScript } from './script.ts';

const HINT = 'End each statement with ";". Ctrl-C cancels a statement, and Ctrl-D leaves.';

interface PromptOptions {
  readonly format: RowFormat;
  readonly history: SqlHistory;
  /** Names the cluster, unless it is the local one. Each write there needs a yes. */
  readonly remote?: string | undefined;
}

/** Reads and runs statements until Ctrl-D. The terminal stays raw throughout, so Ctrl-C arrives as a key. */
export class SqlPrompt {
  readonly #context: CommandContext;
  readonly #format: RowFormat;
  readonly #history: SqlHistory;
  readonly #remote: string | undefined;
  #session: Trino;
  /** A write that waits for its yes. */
  #unconfirmed: SqlTemplate | undefined;
  #typed = '';
  #running: AbortController | undefined;
  /** Lines that were typed or pasted before a Ctrl-C are dropped with the statement that it cancels. */
  #lines = { entered: 0, taken: 0, dropped: 0 };

  constructor(context: CommandContext, trino: Trino, options: PromptOptions) {
    this.#context = context;
    this.#session = trino;
    this.#format = options.format;
    this.#remote = options.remote;
    this.#history = options.history;
  }

  async run(): Promise<void> {
    const terminal = createInterface({
      input: process.stdin,
      output: process.stderr,
      history: [...this.#history.entries],
      historySize: HISTORY_SIZE,
      signal: this.#context.signal,
    });
    let open = true;
    let recalled: string[] = [];
    terminal.on('close', () => (open = false));
    terminal.on('line', () => (this.#lines.entered += 1));
    terminal.on('history', (history) => (recalled = history));
    terminal.on('SIGINT', () => this.#interrupt(terminal));
    this.#context.progress.note(this.#remote ? `This is ${this.#remote}.\n${HINT}` : HINT);
    this.#ask(terminal);
    try {
      for await (const line of terminal) {
        if (this.#typed === '' && /^\s*(?:quit|exit|\\q)\s*;?\s*$/i.test(line)) return;
        await this.#take(line);
        // The up arrow recalls whole statements, not the lines they were typed in.
        recalled.splice(0, recalled.length, ...this.#history.entries);
        // Pasted lines are already on the screen, and need no prompt.
        if (open && this.#lines.taken === this.#lines.entered) this.#ask(terminal);
      }
      process.stderr.write('\n');
      this.#context.signal.throwIfAborted();
    } finally {
      terminal.close();
    }
  }

  #ask(terminal: Interface): void {
    if (this.#unconfirmed) terminal.setPrompt(`Write to ${this.#remote}? (y/N) `);
    else terminal.setPrompt(this.#typed === '' ? 'ldk> ' : '  -> ');
    terminal.prompt(true);
  }

  #interrupt(terminal: Interface): void {
    const wasIdle = this.#typed === '' && terminal.line === '';
    this.#typed = '';
    this.#unconfirmed = undefined;
    this.#lines.dropped = this.#lines.entered;
    if (this.#running) {
      this.#running.abort();
      return;
    }
    terminal.write(null, { ctrl: true, name: 'e' });
    terminal.write(null, { ctrl: true, name: 'u' });
    process.stderr.write(wasIdle ? `\n${HINT}\n` : '^C\n');
    this.#ask(terminal);
  }

  async #take(line: string): Promise<void> {
    this.#lines.taken += 1;
    if (this.#lines.taken <= this.#lines.dropped) return;
    if (this.#unconfirmed) return this.#answer(this.#unconfirmed, line);
    const script = typedScript(`${this.#typed}${line}\n`);
    const tokens = tokensIfFinished(script);
    this.#typed = tokens ? '' : script.text;
    if (!tokens?.length) return;
    this.#remember(tokens);
    if (!this.#remote || this.#context.yes || !unlessRefused(() => mayWrite(tokens)))
      return this.#execute(script);
    this.#unconfirmed = script;
    // What was pasted after it is no answer, and must not run as if the write had.
    if (this.#lines.entered > this.#lines.taken)
      this.#context.progress.note('The lines after the write are left out.');
    this.#lines.dropped = this.#lines.entered;
  }

  async #answer(script: SqlTemplate, line: string): Promise<void> {
    this.#unconfirmed = undefined;
    if (/^\s*y(es)?\s*$/i.test(line)) await this.#execute(script);
    else this.#context.progress.note('Nothing was written.');
  }

  async #execute(script: SqlTemplate): Promise<void> {
    this.#running = new AbortController();
    const signal = AbortSignal.any([this.#context.signal, this.#running.signal]);
    this.#session = this.#session.withSession({ signal });
    try {
      await runScript(this.#context, this.#session, script, printingAs(this.#context, this.#format));
    } catch (error) {
      if (this.#running.signal.aborted) this.#context.progress.note('Cancelled.');
      else if (error instanceof UserError) reportError(error, { ...this.#context, json: false });
      else throw error;
    } finally {
      this.#running = undefined;
    }
  }

  #remember(tokens: Tokens): void {
    const entry = tokens
      .map(({ before, text }) => (before ? ` ${text}` : text))
      .join('')
      .trim();
    this.#history.add(entry);
  }
}

function typedScript(text: string): SqlTemplate {
  return { text, place: { file: '<prompt>', line: 1, column: 1 } };
}

/** Nothing while a string, a comment, a routine or a statement is still open. */
function tokensIfFinished(script: SqlTemplate): Tokens | undefined {
  const tokens = unlessRefused(() => tokenize(script));
  const last = tokens?.at(-1);
  if (!tokens || !last) return tokens;
  if (last.key !== ';') return undefined;
  // Inside a routine's body, the last semicolon stays in its statement. Bad brackets are reported when it runs.
  const lastStatement = unlessRefused(() => splitTokens(tokens))?.at(-1);
  return lastStatement?.at(-1)?.key === ';' ? undefined : tokens;
}

function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
