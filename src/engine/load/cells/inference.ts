import { shapeOf } from '../../../core/sql/types.ts';
import { columnTest, countNulls } from '../block.ts';
import { lacksCentury } from '../notation/dates.ts';
import { familyOfText } from '../notation/notation.ts';
import { MAYBE_THOUSANDS } from '../notation/numbers.ts';
import type { PackedColumn } from '../packed-column.ts';
import { CellError } from './cell-error.ts';
import { type Datum, textOf } from './datum.ts';
import { SURE_DIGITS } from './numbers.ts';
import { scalarReader } from './scalars.ts';
import { MAX_PRECISION, PLAIN_DATE, plainTime, VALID_DAY } from './times.ts';

type Form = 'boolean' | 'integer' | 'fraction' | 'exponent' | 'date' | 'timestamp' | 'zoned' | 'text';

const TIMESTAMP = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?`;

type Pattern = readonly [Form, RegExp];

const INTEGER: Pattern = ['integer', /^(?:0|-?[1-9]\d*)$/];
const FRACTION: Pattern = ['fraction', /^-?(?:0|[1-9]\d*)?\.\d+$/];
const ANY_NUMBER: Pattern = ['exponent', /./];

/** With a currency, a percent sign, thousands separators or a decimal comma. */
const LOCAL_NUMBER = /^-?\p{Sc}? ?(?:\d{1,3}(?:[,.\s]\d{3})+|\d+)(?:[.,]\d+)? ?[\p{Sc}%]?$/u;
const LOCAL_DATE =
  /^(?:\d\d?[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d{4}|\d\d?(?:\/\d\d?\/|[- ][a-z]{3}[- ])\d\d|\d{4}[/.]\d\d?[/.]\d\d?)(?:[ T]|$)/i;

/** What a column's cells may be taken for, and what only looks like it. */
const READINGS = {
  /** Narrower than what a declared type accepts: 007, +1 and 1E5 may be codes, whose spelling matters. */
  values: {
    patterns: [
      INTEGER,
      FRACTION,
      ['exponent', /^-?\d(?:\.\d+e[+-]?|e[+-])\d+$/i],
      ['boolean', /^(?:true|false)$/i],
    ],
    lookalikes: [LOCAL_NUMBER],
  },
  /** For cells that are known to be numbers. */
  numbers: { patterns: [INTEGER, FRACTION, ANY_NUMBER], lookalikes: [] },
  times: {
    patterns: [
      ['date', /^\d{4}-\d\d-\d\d$/],
      ['timestamp', new RegExp(`^${TIMESTAMP}$`)],
      ['zoned', new RegExp(String.raw`^${TIMESTAMP} ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$`)],
    ],
    lookalikes: [LOCAL_DATE],
  },
} satisfies Record<string, { patterns: Pattern[]; lookalikes: RegExp[] }>;

/** Once a column is known to be text, this many cells say enough about what it looks like. */
const SAMPLE_CELLS = 10_000;

/** The first that takes every cell's form, and holds every value, wins. */
const CANDIDATES: readonly (readonly [string, readonly Form[]])[] = [
  ['boolean', ['boolean']],
  ['bigint', ['integer']],
  ['double', ['integer', 'fraction', 'exponent']],
  ['date', ['date']],
  ['timestamp(6)', ['date', 'timestamp']],
  ['timestamp(6) with time zone', ['zoned']],
];

/** A cell that made text of a column which otherwise looks like numbers or dates. */
export interface OddCell {
  readonly text: string;
  readonly line: number | undefined;
}

/** Watches a column's cells go by, and finds a type that changes none of them. */
export interface Inference {
  add(cell: Datum, line: number | undefined): void;
  /** Takes a block's column whole, if no cell of it could change what is known. */
  addIfAlike?(column: PackedColumn, rows: number): boolean;
  readonly type: string;
  readonly oddCell: OddCell | undefined;
  /** The first cell of text that is no plain value. */
  readonly firstText: string | undefined;
  /** Whether it has points, each of which could divide thousands, as in 1.234. */
  readonly mayBeThousands?: boolean;
  /** Whether it is dates whose years all have two digits. */
  readonly lacksCenturies?: boolean;
}

/** For cells of text. */
export class TypeInference implements Inference {
  readonly #patterns: readonly Pattern[];
  readonly #lookalikes: readonly RegExp[];
  #candidates = CANDIDATES.map(([type, forms]) => ({ type, forms, read: scalarReader(shapeOf(type)) }));
  /** Most cells are like the one before, so that is tried first. */
  #lastPattern: Pattern | undefined;
  #lastForm: Form | undefined;
  #cells = 0;
  #fixedPointCells = 0;
  #valueLikeCells = 0;
  #wholeDigits = 0;
  #scale = 0;
  /** Whether some number is written as DOUBLE would not give it back, like 1.10. */
  #needsDecimal = false;
  #firstText: OddCell | undefined;
  /** The first that is no value in any notation either. */
  #firstWord: OddCell | undefined;
  #mayBeThousands: boolean | undefined;
  #lacksCenturies: boolean | undefined;

  constructor(readings: readonly (keyof typeof READINGS)[]) {
    this.#patterns = readings.flatMap((name): Pattern[] => READINGS[name].patterns);
    this.#lookalikes = readings.flatMap((name) => READINGS[name].lookalikes);
  }

  add(cell: Datum, line: number | undefined): void {
    if (cell === null || this.#isSettled) return;
    const text = textOf(cell).trim();
    if (!text) return;
    const form = this.#formOf(text);
    this.#cells += 1;
    if (this.#lacksCenturies !== false) this.#lacksCenturies = lacksCentury(text);
    if (form === 'integer' || form === 'fraction') this.#measure(text);
    if (form !== 'text' || this.#lookalikes.some((pattern) => pattern.test(text))) this.#valueLikeCells += 1;
    // Zero-padded digits are plainly codes, and need no remark.
    if (form === 'text' && !this.#firstWord && !/^\d+$/.test(text)) {
      this.#firstText ??= { text, line };
      if (!familyOfText(text)) this.#firstWord = { text, line };
    }
    if (form === this.#lastForm && this.#changesNoCandidate(form, text)) return;
    this.#lastForm = form;
    for (const candidate of this.#candidates) {
      if (candidate.forms.includes(form) && holds(candidate.read, text)) continue;
      this.#candidates = this.#candidates.filter((other) => other !== candidate);
    }
  }

  addIfAlike(column: PackedColumn, rows: number): boolean {
    if (this.#isSettled) return true;
    const pattern = this.#firstText ? undefined : this.#alike();
    if (!pattern || !columnTest(pattern)(column)) return false;
    const cells = rows - countNulls(column);
    this.#cells += cells;
    this.#valueLikeCells += cells;
    if (this.#lastForm === 'integer' || this.#lastForm === 'fraction') this.#fixedPointCells += cells;
    return true;
  }

  get type(): string {
    if (this.#cells === 0) return 'varchar';
    const best = this.#candidates[0]?.type;
    const digits = this.#wholeDigits + this.#scale;
    const decimalFits = this.#fixedPointCells === this.#cells && digits <= 38;
    const decimalIsBetter =
      best === undefined || (best === 'double' && (this.#needsDecimal || this.#scale === 0));
    if (decimalFits && decimalIsBetter) return `decimal(${digits <= 18 ? 18 : 38},${this.#scale})`;
    return best ?? 'varchar';
  }

  get oddCell(): OddCell | undefined {
    return this.#valueLikeCells * 2 > this.#cells ? (this.#firstWord ?? this.#firstText) : undefined;
  }

  get firstText(): string | undefined {
    return this.#firstText?.text;
  }

  get mayBeThousands(): boolean {
    return this.#mayBeThousands === true && !this.#firstText;
  }

  get lacksCenturies(): boolean {
    return this.#lacksCenturies === true;
  }

  get #isSettled(): boolean {
    return this.#firstText !== undefined && this.#cells >= SAMPLE_CELLS;
  }

  /** A pattern of cells that `add` would only count, since they are like those before and no larger. */
  #alike(): string | undefined {
    const form = this.#lastForm;
    if (form === 'boolean') return 'true|false|True|False|TRUE|FALSE';
    if (form === 'date') return VALID_DAY;
    if (form === 'timestamp') return `${VALID_DAY}[T ]${plainTime(MAX_PRECISION)}`;
    if (form === 'zoned') return `${VALID_DAY}[T ]${plainTime(MAX_PRECISION)}(?:Z|[+-](?:0\\d|1[0-3]):[03]0)`;
    const [whole, scale] = [this.#wholeDigits, this.#scale];
    if ((form !== 'integer' && form !== 'fraction') || whole + scale > SURE_DIGITS.double) return undefined;
    const digits = whole > 0 ? String.raw`|[1-9]\d{0,${whole - 1}}` : '';
    const integer = `(?!-0)-?(?:0${digits})`;
    if (scale === 0 || this.#mayBeThousands !== false) return integer;
    const decimals = this.#needsDecimal
      ? String.raw`\d{1,${scale}}`
      : String.raw`(?:\d{0,${scale - 1}}[1-9]|0)`;
    return String.raw`-?(?:0${digits})\.${decimals}|${integer}`;
  }

  #formOf(text: string): Form {
    if (this.#lastPattern?.[1].test(text)) return this.#lastPattern[0];
    const found = this.#patterns.find(([, pattern]) => pattern.test(text));
    // No other pattern takes a cell that an earlier one would.
    this.#lastPattern = found === ANY_NUMBER ? undefined : found;
    return found?.[0] ?? 'text';
  }

  /** For a cell in the form of the one before, which every candidate that is left takes. */
  #changesNoCandidate(form: Form, text: string): boolean {
    if (form === 'integer' || form === 'fraction') return text.length <= SURE_DIGITS.double;
    return form === 'boolean' || (form === 'date' && PLAIN_DATE.test(text));
  }

  #measure(text: string): void {
    const point = text.indexOf('.');
    const scale = point === -1 ? 0 : text.length - point - 1;
    const sign = text.startsWith('-') ? 1 : 0;
    const whole = (point === -1 ? text.length : point) - sign - (text[sign] === '0' ? 1 : 0);
    if (scale > 0 && this.#mayBeThousands !== false) this.#mayBeThousands = MAYBE_THOUSANDS.test(text);
    this.#fixedPointCells += 1;
    this.#wholeDigits = Math.max(this.#wholeDigits, whole);
    this.#scale = Math.max(this.#scale, scale);
    this.#needsDecimal ||= (scale > 1 && text.endsWith('0')) || whole > 15;
  }
}

function holds(read: ((text: string) => string) | undefined, text: string): boolean {
  try {
    return read?.(text) !== undefined;
  } catch (error) {
    if (error instanceof CellError) return false;
    throw error;
  }
}
