import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';

/** Without these, Chromium calls home at every start. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];

/** A tab in the Chromium on the PATH, which closes when the test ends. */
export async function openBrowser() {
  const { stdout: executablePath } = await execa('sh', [
    '-c',
    'command -v chromium || command -v google-chrome',
  ]);
  const browser = await chromium.launch({ executablePath, args: [...QUIET, '--disable-gpu'] });
  onTestFinished(() => browser.close());
  return browser.newPage({ viewport: { width: 1280, height: 800 } });
}
