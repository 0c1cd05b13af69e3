import { quoteText, type Token, tokenize } from '../../semantic/sql/read/lexer.ts';
import { integer, type PacketReader, utf8 } from './bytes.ts';
import { TYPE, wireType } from './column-types.ts';
import { badPacket, WireError } from './errors.ts';
import { columnPacket, END } from './replies.ts';

const MAX_STATEMENTS = 20_000;
const MAX_KEPT_CHARACTERS = 4_000_000;
const UNSIGNED = 0x80_00;

interface Prepared {
  readonly text: string;
  readonly parameters: number;
  /** A client sends them with the first execution, and may leave them out later. */
  types: readonly number[];
  /** Whether a value was sent ahead in pieces, which gets no reply of its own. */
  streamed: boolean;
}

/** One connection's prepared statements. Each execution becomes a plain statement, with its values as literals. */
export class PreparedStatements {
  private readonly byId = new Map<number, Prepared>();
  private lastId = 0;
  private keptCharacters = 0;

  /** The reply names no columns, as for SHOW: clients then take them from each answer. */
  prepare(text: string): Buffer[] {
    const parameters = placeholders(text).length;
    if (this.byId.size >= MAX_STATEMENTS || this.keptCharacters + text.length > MAX_KEPT_CHARACTERS)
      throw new WireError(
        'too-many-statements',
        'This connection has too many prepared statements.',
        'Close some.',
      );
    this.byId.set(++this.lastId, { text, parameters, types: [], streamed: false });
    this.keptCharacters += text.length;
    const counts = [integer(0, 2), integer(parameters, 2), Buffer.alloc(3)];
    const head = Buffer.concat([Buffer.of(0), integer(this.lastId, 4), ...counts]);
    const parameter = columnPacket('?', wireType('varchar'));
    return parameters === 0 ? [head] : [head, ...Array<Buffer>(parameters).fill(parameter), END];
  }

  /** The statement that a request to execute stands for. */
  bind(request: PacketReader): string {
    const statement = this.byId.get(request.integer(4));
    if (!statement)
      throw new WireError('unknown-statement', 'That statement is not prepared.', 'Prepare it again.');
    const { text, parameters, streamed } = statement;
    statement.streamed = false;
    if (streamed) throw unreadable('A streamed parameter');
    // The kind of cursor, which a server may ignore, and a count that is always 1.
    request.bytes(5);
    if (parameters === 0) return text;
    const nulls = request.bytes(Math.ceil(parameters / 8));
    if (request.integer(1) === 1)
      statement.types = Array.from({ length: parameters }, () => request.integer(2));
    const pieces = placeholders(text).map(({ start }, index, all) => {
      const isNull = nulls.readUInt8(index >> 3) & (1 << (index & 7));
      const literal = isNull ? 'NULL' : readLiteral(request, statement.types[index]);
      return ` ${literal} ${text.slice(start + 1, all[index + 1]?.start)}`;
    });
    return text.slice(0, placeholders(text)[0]?.start) + pieces.join('');
  }

  markStreamed(id: number, streamed: boolean): void {
    const statement = this.byId.get(id);
    if (statement) statement.streamed = streamed;
  }

  close(id: number): void {
    this.keptCharacters -= this.byId.get(id)?.text.length ?? 0;
    this.byId.delete(id);
  }
}

function placeholders(text: string): Token[] {
  return tokenize(text).filter(({ key }) => key === '?');
}

const INTEGER_WIDTHS: ReadonlyMap<number, number> = new Map([
  [TYPE.tiny, 1],
  [TYPE.short, 2],
  [TYPE.long, 4],
  [TYPE.longLong, 8],
]);
const DATES: readonly number[] = [TYPE.date, TYPE.dateTime, TYPE.timestamp];
const DECIMALS: readonly number[] = [TYPE.decimal, TYPE.newDecimal];
/** VARCHAR, and everything from the blobs on. */
const isText = (code: number): boolean => code === 15 || code >= 249;

function readLiteral(request: PacketReader, type: number | undefined): string {
  if (type === undefined) throw badPacket();
  const code = type & 0xff;
  const width = INTEGER_WIDTHS.get(code);
  if (width) {
    const bits = request.bigInteger(width);
    return String(type & UNSIGNED ? bits : BigInt.asIntN(width * 8, bits));
  }
  if (code === TYPE.float) return numberLiteral(String(request.bytes(4).readFloatLE()));
  if (code === TYPE.double) return numberLiteral(String(request.bytes(8).readDoubleLE()));
  if (DECIMALS.includes(code)) return numberLiteral(utf8(request.sized()));
  if (DATES.includes(code)) return quoteText(unpackDate(request.sized()));
  if (isText(code)) return quoteText(utf8(request.sized()));
  throw unreadable(`A parameter of MySQL's type ${code}`);
}

function numberLiteral(text: string): string {
  if (/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text)) return text;
  throw unreadable(`The number ${text}`);
}

/** Clients leave out the parts that are zero. */
function unpackDate(packed: Buffer): string {
  const bytes = Buffer.concat([packed], 11);
  const pad = (value: number, digits = 2): string => String(value).padStart(digits, '0');
  const [month, day, ...clock] = [...bytes.subarray(2, 7)].map((byte) => pad(byte));
  return `${pad(bytes.readUInt16LE(), 4)}-${month}-${day} ${clock.join(':')}.${pad(bytes.readUInt32LE(7), 6)}`;
}

function unreadable(what: string): WireError {
  return new WireError('inexact', `${what} cannot be used.`, 'Pass text, a finite number, a date or NULL.');
}
