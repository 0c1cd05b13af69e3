import { badPacket, WireError } from './errors.ts';

// The protocol's integers are little-endian. A "sized" value carries its own length.

const WIDTH_BY_MARK: ReadonlyMap<number, number> = new Map([
  [0xfc, 2],
  [0xfd, 3],
  [0xfe, 8],
]);

/** A negative value is written in two's complement. */
export function integer(value: number | bigint, width: number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)));
  return bytes.subarray(0, width);
}

export function sizedInteger(value: number): Buffer {
  if (value < 0xfb) return Buffer.of(value);
  const [mark, width] = value < 2 ** 16 ? [0xfc, 2] : value < 2 ** 24 ? [0xfd, 3] : [0xfe, 8];
  return Buffer.concat([Buffer.of(mark), integer(value, width)]);
}

export function sized(value: string | Buffer): Buffer {
  const bytes = typeof value === 'string' ? Buffer.from(value) : value;
  return Buffer.concat([sizedInteger(bytes.length), bytes]);
}

export function terminated(text: string): Buffer {
  return Buffer.from(`${text}\0`);
}

export function utf8(bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new WireError(
      'syntax',
      'The statement is not UTF-8.',
      "Set the client's character set to utf8mb4.",
    );
  }
}

/** Reads a client's packet from left to right, and refuses one that ends early. */
export class PacketReader {
  private unread: Buffer;

  constructor(payload: Buffer) {
    this.unread = payload;
  }

  get atEnd(): boolean {
    return this.unread.length === 0;
  }

  bytes(length: number): Buffer {
    if (length > this.unread.length) throw badPacket();
    const taken = this.unread.subarray(0, length);
    this.unread = this.unread.subarray(length);
    return taken;
  }

  rest(): Buffer {
    return this.bytes(this.unread.length);
  }

  bigInteger(width: number): bigint {
    return this.bytes(width).reduceRight((value, byte) => (value << 8n) | BigInt(byte), 0n);
  }

  integer(width: number): number {
    return Number(this.bigInteger(width));
  }

  sized(): Buffer {
    const first = this.integer(1);
    const width = WIDTH_BY_MARK.get(first);
    return this.bytes(width ? this.integer(width) : first);
  }

  /** Up to the next zero byte, which some clients leave off a packet's last field. */
  terminated(): string {
    const end = this.unread.indexOf(0);
    return (end === -1 ? this.rest() : this.bytes(end + 1).subarray(0, end)).toString();
  }
}
