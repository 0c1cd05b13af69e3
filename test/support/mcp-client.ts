import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { LDK } from './project-folder.ts';

/** The SDK's client on `ldk mcp`. Anything but a message on its standard output fails the test. */
export async function openMcp(root: string, ...flags: string[]) {
  const client = new Client({ name: 'test', version: '1' });
  const faults: Error[] = [];
  client.onerror = (error) => faults.push(error);
  const args = [LDK, '-C', root, 'mcp', ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: process.env }));
  onTestFinished(async () => {
    await client.close();
    expect(faults.filter(({ message }) => !message.includes('progress notification'))).toEqual([]);
  });
  return {
    client,
    async call(name: string, given?: object, options?: object) {
      const { isError, content, structuredContent } = await client.callTool(
        { name, arguments: given },
        undefined,
        options,
      );
      expect(isError, content[0].text).toBeFalsy();
      expect(JSON.parse(content[0].text)).toEqual(structuredContent);
      return structuredContent;
    },
    /** The text of a call that must fail. */
    async fail(name: string, given?: object) {
      const { isError, content } = await client.callTool({ name, arguments: given });
      expect(isError, content[0].text).toBe(true);
      return content[0].text;
    },
  };
}
