import stringWidth from 'string-width';

/** These scripts have one narrow character for each grapheme. */
const NARROW = /^[ -~\u00AF-\u02AF\u0370-\u0482]*$/;
/** These never join their neighbours in a grapheme. Among them are Hebrew, Arabic, kana and Hangul's syllables. */
const UNJOINED =
  /^[\p{Lu}\p{Ll}\p{N}\p{P}\p{Sc}\p{Sm}\p{Zs}\p{Unified_Ideograph}\p{Extended_Pictographic}^`°\u05D0-\u05EA\u0620-\u064A\u3041-\u3096\u30A1-\u30FE\uAC00-\uD7A3]*$/u;

const characterWidths = new Map<string, number>();

/** How many columns of a terminal a line takes. Cutting text into graphemes is slow, and most text needs none of it. */
export function widthOf(text: string): number {
  if (NARROW.test(text)) return text.length;
  if (!UNJOINED.test(text)) return stringWidth(text);
  let total = 0;
  for (const character of text) {
    const width = characterWidths.get(character) ?? stringWidth(character);
    characterWidths.set(character, width);
    total += width;
  }
  return total;
}
