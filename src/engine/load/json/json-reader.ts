import { type Datum, type Literal, MAX_DEPTH } from '../cells/datum.ts';

/** Why text is not JSON. At the end of the text, more of it may mend the fault. */
export class JsonFault {
  readonly problem: string;
  readonly cutShort: boolean;

  constructor(problem: string, cutShort: boolean) {
    this.problem = problem;
    this.cutShort = cutShort;
  }
}

/** NaN and Infinity are no JSON, but Python writes them. */
const NUMBER = /-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|Infinity)|NaN/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in a string.
const PLAIN_TEXT = /[^"\\\x00-\x1f]*/y;
const TRUE: Literal = { form: 'boolean', text: 'true' };
const FALSE: Literal = { form: 'boolean', text: 'false' };
const WORDS: readonly (readonly [string, Datum])[] = [
  ['null', null],
  ['true', TRUE],
  ['false', FALSE],
];
/** A word or a number may be cut this many characters before the end of the text. */
const LONGEST_WORD = '-Infinity'.length;

/**
 * Reads JSON values from text, counting lines. Unlike `JSON.parse` it keeps every digit, refuses a repeated
 * key, and can stop after one value. Throws `JsonFault`.
 */
export class JsonReader {
  readonly text: string;
  offset = 0;
  line: number;

  constructor(text: string, line: number = 1) {
    this.text = text;
    this.line = line;
  }

  /** The next character that is not white space, or '' at the end. */
  peek(): string {
    for (; ; this.offset += 1) {
      const character = this.text.charAt(this.offset);
      if (character === '\n') this.line += 1;
      else if (character !== ' ' && character !== '\t' && character !== '\r') return character;
    }
  }

  /** Steps over `character` if it is next. */
  take(character: string): boolean {
    const found = this.peek() === character;
    if (found) this.offset += 1;
    return found;
  }

  value(depth: number = 0): Datum {
    if (depth > MAX_DEPTH) throw new JsonFault(`values are nested more than ${MAX_DEPTH} deep`, false);
    const first = this.peek();
    if (first === '"') return this.#string();
    if (first === '[') return this.#array(depth);
    if (first === '{') return this.#object(depth);
    NUMBER.lastIndex = this.offset;
    if (NUMBER.test(this.text)) return { form: 'number', text: this.#advanceTo(NUMBER.lastIndex) };
    const word = WORDS.find(([spelling]) => this.text.startsWith(spelling, this.offset));
    if (!word) throw this.unexpected('a value');
    this.offset += word[0].length;
    return word[1];
  }

  /** Reads an object. `onKey` must read the value of each key. */
  members(onKey: (key: string) => void): void {
    if (!this.take('{')) throw this.unexpected('an object, such as {"id": 1},');
    if (this.take('}')) return;
    do {
      if (this.peek() !== '"') throw this.unexpected('a key in double quotes');
      const key = this.#string();
      if (!this.take(':')) throw this.unexpected('a colon');
      onKey(key);
    } while (this.take(','));
    if (!this.take('}')) throw this.unexpected('a comma or }');
  }

  unexpected(wanted: string): JsonFault {
    const [found] = this.text.slice(this.offset, this.offset + 20).split('\n');
    const problem = `${wanted} is expected ${found ? `at ${found}` : 'where the text ends'}`;
    return new JsonFault(problem, this.text.length - this.offset < LONGEST_WORD);
  }

  #object(depth: number): Datum {
    const entries = new Map<string, Datum>();
    this.members((key) => {
      if (entries.has(key)) throw new JsonFault(`the key ${JSON.stringify(key)} is repeated`, false);
      entries.set(key, this.value(depth + 1));
    });
    return entries;
  }

  #array(depth: number): Datum {
    const items: Datum[] = [];
    this.offset += 1;
    if (this.take(']')) return items;
    do items.push(this.value(depth + 1));
    while (this.take(','));
    if (!this.take(']')) throw this.unexpected('a comma or ]');
    return items;
  }

  #string(): string {
    const start = this.offset;
    let end = this.#plainUntil(start + 1);
    if (this.text[end] === '"') {
      this.offset = end + 1;
      return this.text.slice(start + 1, end);
    }
    while (this.text[end] === '\\') end = this.#plainUntil(end + 2);
    if (this.text[end] !== '"') {
      throw new JsonFault('a string is not closed, or holds a control character', end >= this.text.length);
    }
    try {
      return JSON.parse(this.#advanceTo(end + 1));
    } catch {
      throw new JsonFault('a backslash in a string starts no escape', false);
    }
  }

  #plainUntil(from: number): number {
    PLAIN_TEXT.lastIndex = from;
    return PLAIN_TEXT.test(this.text) ? PLAIN_TEXT.lastIndex : from;
  }

  #advanceTo(end: number): string {
    const passed = this.text.slice(this.offset, end);
    this.offset = end;
    return passed;
  }
}
