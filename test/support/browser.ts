import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { BROWSER_FLAGS, findBrowser } from './machine/needs.ts';

/** A tab in the machine's Chromium, which closes when the test ends. */
export async function openBrowser() {
  const executablePath = findBrowser();
  if (!executablePath) throw new Error('Chromium is not installed. `npm test` says how to get it.');
  const browser = await chromium.launch({ executablePath, args: BROWSER_FLAGS });
  onTestFinished(() => browser.close());
  return browser.newPage({ viewport: { width: 1280, height: 800 } });
}

/** Waits for an element that has the text. */
export function showing(page) {
  return (selector: string, text: string | RegExp) =>
    page.locator(selector, { hasText: text }).first().waitFor();
}

/** Fails if, 390 pixels wide, anything sticks out of the screen or of its own box, or lies on a sibling. */
export async function expectToFitPhone(page) {
  const size = page.viewportSize();
  await page.setViewportSize({ width: 390, height: 844 });
  await expect.poll(() => page.evaluate(misfits), { timeout: 10_000 }).toEqual([]);
  await page.setViewportSize(size);
}

function misfits() {
  const scrollsByDesign = '.viewport, .grid, .editor, .sql, .diff figure, td table, .clipped, input';
  const found = [];
  for (const element of document.querySelectorAll('body *')) {
    if (!element.checkVisibility() || element.parentElement.closest(`${scrollsByDesign}, svg`)) continue;
    const name = `${element.localName}.${element.className} ${element.textContent.slice(0, 30)}`;
    const box = element.getBoundingClientRect();
    const spills = element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
    if (box.right > innerWidth || (spills && !element.matches(scrollsByDesign)))
      found.push(`overflows: ${name}`);
    const { display, position } = getComputedStyle(element);
    const previous = element.previousElementSibling;
    if (
      !previous ||
      position !== 'static' ||
      [display, getComputedStyle(previous).display].includes('inline')
    )
      continue;
    const other = previous.getBoundingClientRect();
    const shared = (start, end) => Math.min(box[end], other[end]) - Math.max(box[start], other[start]);
    if (shared('left', 'right') > 1 && shared('top', 'bottom') > 1) found.push(`overlaps: ${name}`);
  }
  return found;
}
