import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import { createConnection } from 'mysql2/promise';
import { chromium } from 'playwright-core';
import { BROWSER_FLAGS, findBrowser } from '../../support/machine/needs.ts';
import { type BenchProject, LDK } from '../project.ts';

/** A client of each interface that stays open. Each call gives its answer as text, and throws on a failure. */
export interface Clients {
  /** With a body, it is a POST. */
  http(path: string, body?: object): Promise<string>;
  mysql(statement: string): Promise<string>;
  mcp(tool: string, given?: Record<string, unknown>): Promise<string>;
  /** Loads the page at that fragment, and gives the text of the first such element once it is drawn. */
  draw(fragment: string, selector: string): Promise<string>;
}

const DRAW_TIMEOUT_MS = 60_000;

interface Addresses {
  readonly url: string;
  readonly mysql: { readonly host: string; readonly port: number; readonly certificate: string };
}

/** Starts `ldk serve`, `ldk mcp` and Chromium for as long as `work` takes. */
export async function withClients<T>(
  { root, env }: BenchProject,
  work: (clients: Clients) => Promise<T>,
): Promise<T> {
  const flags = [LDK, 'serve', '--json', '--port', '0'];
  const server = execa(process.execPath, flags, { cwd: root, env, reject: false, stderr: 'inherit' });
  const assistant = new Client({ name: 'bench', version: '1' });
  const browser = chromium.launch({ executablePath: findBrowser() ?? 'chromium', args: BROWSER_FLAGS });
  try {
    const [line] = await once(createInterface(server.stdout), 'line');
    const { url, mysql }: Addresses = JSON.parse(line);
    const ssl = { ca: readFileSync(mysql.certificate) };
    const connection = await createConnection({ host: mysql.host, port: mysql.port, user: 'bench', ssl });
    const variables = { ...(process.env as Record<string, string>), ...env };
    await assistant.connect(
      new StdioClientTransport({ command: process.execPath, args: [LDK, 'mcp'], cwd: root, env: variables }),
    );
    const tab = await (await browser).newPage();
    return await work({
      http: (path, body) => request(url + path, body),
      mysql: async (statement) => JSON.stringify((await connection.query(statement))[0]),
      async mcp(name, given = {}) {
        const { isError, content } = await assistant.callTool({ name, arguments: given });
        if (isError) throw new Error(JSON.stringify(content));
        return JSON.stringify(content);
      },
      async draw(fragment, selector) {
        await tab.goto('about:blank');
        await tab.goto(`${url}/#${fragment}`);
        return tab.evaluate(textOnceDrawn(selector));
      },
    }).finally(() => connection.destroy());
  } finally {
    server.kill('SIGINT');
    await Promise.all([server, assistant.close(), browser.then((opened) => opened.close())]);
  }
}

/** A script that looks at every frame. Playwright's own waits pause for up to half a second. */
function textOnceDrawn(selector: string): string {
  return `new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(document.body.innerText)), ${DRAW_TIMEOUT_MS});
    const look = () => {
      const element = document.querySelector(${JSON.stringify(selector)});
      requestAnimationFrame(element ? () => resolve(element.textContent) : look);
    };
    look();
  })`;
}

async function request(url: string, body: object | undefined): Promise<string> {
  const headers = { 'Content-Type': 'application/json' };
  const response = await fetch(url, body && { method: 'POST', headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (response.status !== 200) throw new Error(`${url} answered ${response.status}: ${text}`);
  return text;
}
