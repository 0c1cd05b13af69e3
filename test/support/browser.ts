import { chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { findBrowser } from './machine/needs.ts';

/** Without these, Chromium calls home at every start. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];

/** A tab in the machine's Chromium, which closes when the test ends. */
export async function openBrowser() {
  const executablePath = findBrowser();
  if (!executablePath) throw new Error('Chromium is not installed. `npm test` says how to get it.');
  const browser = await chromium.launch({ executablePath, args: [...QUIET, '--disable-gpu'] });
  onTestFinished(() => browser.close());
  return browser.newPage({ viewport: { width: 1280, height: 800 } });
}
