import { count } from '../../core/words.ts';
import type { Phrase, Report, ReportTable, Section } from '../../workflows/diff/report.ts';
import { printable } from '../terminal/printable.ts';

/** GitHub takes 65,536 characters in a comment. */
const MAX_LENGTH = 60_000;

/** A pull-request comment. One that would be too long loses its samples, and then its last sections. */
export function diffMarkdown({ title, sections, summary }: Report): string {
  const head = [`### Diff of ${sentence(title)}`, summary];
  const whole = [...head, ...sections.map((section) => sectionMarkdown(section, true))].join('\n\n');
  if (whole.length <= MAX_LENGTH) return whole;
  let room = MAX_LENGTH - head.join().length;
  const kept = sections
    .map((section) => sectionMarkdown(section, false))
    .filter(({ length }) => {
      if (length + 2 > room) return false;
      room -= length + 2;
      return true;
    });
  const more = kept.length < sections.length ? ` and ${count(sections.length - kept.length, 'section')}` : '';
  return [
    ...head,
    ...kept,
    `To fit in a comment, this leaves out the samples${more}. \`ldk diff\` shows all.`,
  ].join('\n\n');
}

function sectionMarkdown({ title, lines, tables }: Section, withSamples: boolean): string {
  const samples = withSamples ? tables.filter(({ isSample }) => isSample).map(tableMarkdown) : [];
  return [
    `#### ${markdown(title)}`,
    ...lines.map(sentence),
    ...tables.filter(({ isSample }) => !isSample).map(tableMarkdown),
    ...(samples.length > 0 ? ['<details><summary>Sample rows</summary>', ...samples, '</details>'] : []),
  ].join('\n\n');
}

function tableMarkdown({ caption, columns, rows }: ReportTable): string {
  const lines = [
    columns.map(({ title }) => markdown(title)),
    columns.map(({ isNumber }) => (isNumber ? '--:' : '---')),
    ...rows.map((row) => row.map(markdown)),
  ].map((cells) => `| ${cells.join(' | ')} |`);
  return [...(caption ? [`${caption}:`, ''] : []), ...lines].join('\n');
}

function sentence(phrases: readonly Phrase[]): string {
  return phrases.map(markdown).join('');
}

/** Users' text is code, because GitHub makes links and mentions even of escaped text. */
export function markdown(phrase: Phrase): string {
  if (typeof phrase === 'string') return phrase.replaceAll('<', '&lt;');
  if (phrase.text === null) return '*NULL*';
  const text = printable(phrase.text).replaceAll('\n', '\\n');
  // Renderers disagree on how a code span in a table escapes these.
  if (/^[^`|\\]+$/.test(text)) return `\`${text}\``;
  return `<code>${text.replace(/[!-/:-@[-`{-~]/g, (character) => `&#${character.charCodeAt(0)};`)}</code>`;
}
