import { expect, test } from 'vitest';
import { REFERENCE_PAGES } from './reference-pages.ts';

test.each(Object.entries(REFERENCE_PAGES))('%s is current; `npm run docs` writes it', async (name, page) => {
  await expect(await page()).toMatchFileSnapshot(`../../docs/reference/${name}`);
});
