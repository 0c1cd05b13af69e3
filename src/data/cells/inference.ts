import { CellError } from './cell-error.ts';
import { scalarReader } from './scalars.ts';
import { shapeOf } from './shape.ts';

type Form = 'boolean' | 'integer' | 'fraction' | 'exponent' | 'date' | 'timestamp' | 'zoned' | 'text';

const TIMESTAMP = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?`;

/** Narrower than what a declared type accepts: 007, +1 and 1E5 may be codes, whose spelling matters. */
const VALUE_FORMS: readonly (readonly [Form, RegExp])[] = [
  ['integer', /^(?:0|-?[1-9]\d*)$/],
  ['fraction', /^-?(?:0|[1-9]\d*)?\.\d+$/],
  ['exponent', /^-?\d(?:\.\d+e[+-]?|e[+-])\d+$/i],
  ['boolean', /^(?:true|false)$/i],
];
const TIME_FORMS: readonly (readonly [Form, RegExp])[] = [
  ['date', /^\d{4}-\d\d-\d\d$/],
  ['timestamp', new RegExp(`^${TIMESTAMP}$`)],
  ['zoned', new RegExp(String.raw`^${TIMESTAMP} ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$`)],
];

/** The first that takes every cell's form, and holds every value, wins. */
const CANDIDATES: readonly (readonly [string, readonly Form[]])[] = [
  ['boolean', ['boolean']],
  ['bigint', ['integer']],
  ['double', ['integer', 'fraction', 'exponent']],
  ['date', ['date']],
  ['timestamp(6)', ['date', 'timestamp']],
  ['timestamp(6) with time zone', ['zoned']],
];

/** With a currency, a percent sign, thousands separators or a decimal comma. */
const LOCAL_NUMBER = /^-?\p{Sc}? ?(?:\d{1,3}(?:[,.\s]\d{3})+|\d+)(?:[.,]\d+)? ?[\p{Sc}%]?$/u;
const LOCAL_DATE = /^(?:\d\d?[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d{4}|\d{4}[/.]\d\d?[/.]\d\d?)(?:[ T]|$)/i;

/** A cell that made text of a column which otherwise looks like numbers or dates. */
export interface OddCell {
  readonly text: string;
  readonly line: number | undefined;
}

/** Watches a column's cells go by, and finds a type that changes none of them. */
export class TypeInference {
  readonly #forms: readonly (readonly [Form, RegExp])[];
  readonly #lookalikes: readonly RegExp[];
  #candidates = CANDIDATES.map(([type, forms]) => ({ type, forms, read: scalarReader(shapeOf(type)) }));
  #cells = 0;
  #fixedPointCells = 0;
  #valueLikeCells = 0;
  #wholeDigits = 0;
  #scale = 0;
  /** Whether some number is written as DOUBLE would not give it back, like 1.10. */
  #needsDecimal = false;
  #firstText: OddCell | undefined;

  constructor({ dates }: { readonly dates: boolean }) {
    this.#forms = dates ? [...VALUE_FORMS, ...TIME_FORMS] : VALUE_FORMS;
    this.#lookalikes = dates ? [LOCAL_NUMBER, LOCAL_DATE] : [LOCAL_NUMBER];
  }

  add(cell: string | null, line: number | undefined): void {
    const text = cell?.trim();
    if (!text) return;
    const form = this.#forms.find(([, pattern]) => pattern.test(text))?.[0] ?? 'text';
    this.#cells += 1;
    if (form === 'integer' || form === 'fraction') this.#measure(text);
    if (form !== 'text' || this.#lookalikes.some((pattern) => pattern.test(text))) this.#valueLikeCells += 1;
    // Zero-padded digits are plainly codes, and need no remark.
    if (form === 'text' && !/^\d+$/.test(text)) this.#firstText ??= { text, line };
    this.#candidates = this.#candidates.filter(
      ({ forms, read }) => forms.includes(form) && holds(read, text),
    );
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
    return this.#valueLikeCells * 2 > this.#cells ? this.#firstText : undefined;
  }

  #measure(text: string): void {
    const [whole = '', fraction = ''] = text.replace(/^-?0?/, '').split('.');
    this.#fixedPointCells += 1;
    this.#wholeDigits = Math.max(this.#wholeDigits, whole.length);
    this.#scale = Math.max(this.#scale, fraction.length);
    this.#needsDecimal ||= (fraction.length > 1 && fraction.endsWith('0')) || whole.length > 15;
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
