/** Control characters, and the marks that reverse the direction of what follows them. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Text from data, with all that could move the cursor or recolour the terminal spelled out. Line feeds stay. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    if (character === '\n') return character;
    // JSON's spellings, so that JSON stays JSON.
    const spelled = JSON.stringify(character).slice(1, -1);
    return spelled === character ? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}` : spelled;
  });
}

/** The same for a message, whose tabs indent a log or line up with a line of SQL. */
export function printableMessage(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\t]+/g, printable);
}
