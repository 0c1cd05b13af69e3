import type { Socket } from 'node:net';
import { type SecureContext, TLSSocket } from 'node:tls';
import { integer } from './bytes.ts';
import { badPacket, WireError } from './errors.ts';

export const MAX_REQUEST_BYTES = 1024 * 1024;

const HEADER_BYTES = 4;
/** A longer payload goes on in the next packet. */
const FULL_PACKET_BYTES = 0xff_ff_ff;
const WRITE_BYTES = 64 * 1024;
/** How long a client has to read a last word before it is cut off. */
const FAREWELL_MS = 1000;

/** Numbered packets over one client's socket. */
export class Channel {
  private socket: Socket;
  private readonly leaving = new AbortController();
  private chunks: Buffer[] = [];
  private buffered = 0;
  private sequence = 0;
  private wake = (): void => {};

  constructor(socket: Socket) {
    this.socket = socket;
    this.watch(socket);
  }

  /** Aborted once the connection has ended, however it did. */
  get closed(): AbortSignal {
    return this.leaving.signal;
  }

  get encrypted(): boolean {
    return this.socket instanceof TLSSocket;
  }

  /** The packet that starts an exchange. */
  readCommand(): Promise<Buffer> {
    this.sequence = 0;
    return this.read();
  }

  async read(): Promise<Buffer> {
    const header = await this.take(HEADER_BYTES);
    if (header[3] !== this.nextSequence()) throw badPacket();
    const length = header.readUIntLE(0, 3);
    if (length <= MAX_REQUEST_BYTES) return this.take(length);
    throw new WireError('large-packet', 'The statement is larger than 1 MiB.', 'Shorten it.');
  }

  /** Waits for a slow client, so that a long result is never held twice. */
  async send(payloads: Iterable<Buffer>): Promise<void> {
    let batch: Buffer[] = [];
    let size = 0;
    for (const payload of payloads) {
      batch.push(...this.frame(payload));
      size += payload.length;
      if (size < WRITE_BYTES) continue;
      await this.write(batch);
      [batch, size] = [[], 0];
    }
    if (batch.length > 0) await this.write(batch);
  }

  startTls(secureContext: SecureContext): void {
    // The client does not wait, so its first TLS record may already have been read.
    this.socket.pause().off('data', this.receive).unshift(Buffer.concat(this.chunks));
    [this.chunks, this.buffered] = [[], 0];
    this.socket = new TLSSocket(this.socket, { isServer: true, secureContext });
    this.watch(this.socket);
  }

  /** Closing at once, with a request unread, would make the system drop the reply that explains why. */
  end(lastWord: Buffer): void {
    this.socket.off('data', this.receive).end(Buffer.concat(this.frame(lastWord)));
    setTimeout(() => this.destroy(), FAREWELL_MS).unref();
  }

  destroy(): void {
    this.socket.destroy();
  }

  /** Reading never pauses, as that is how a client's leaving is noticed while its query runs. */
  private watch(socket: Socket): void {
    socket.on('data', this.receive);
    socket.on('error', () => socket.destroy());
    socket.on('close', () => {
      this.leaving.abort();
      this.wake();
    });
  }

  private readonly receive = (chunk: Buffer): void => {
    this.chunks.push(chunk);
    this.buffered += chunk.length;
    if (this.buffered > 2 * MAX_REQUEST_BYTES) this.destroy();
    this.wake();
  };

  private async take(length: number): Promise<Buffer> {
    while (this.buffered < length && !this.closed.aborted) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    this.closed.throwIfAborted();
    const all = (this.chunks.length === 1 && this.chunks[0]) || Buffer.concat(this.chunks);
    this.buffered -= length;
    this.chunks = this.buffered > 0 ? [all.subarray(length)] : [];
    return all.subarray(0, length);
  }

  private async write(parts: readonly Buffer[]): Promise<void> {
    await new Promise<void>((resolve) => {
      this.wake = () => this.closed.aborted && resolve();
      this.socket.write(Buffer.concat(parts), () => resolve());
    });
    this.closed.throwIfAborted();
  }

  private frame(payload: Buffer): Buffer[] {
    const parts: Buffer[] = [];
    for (let start = 0; start <= payload.length; start += FULL_PACKET_BYTES) {
      const part = payload.subarray(start, start + FULL_PACKET_BYTES);
      parts.push(integer(part.length, 3), Buffer.of(this.nextSequence()), part);
    }
    return parts;
  }

  private nextSequence(): number {
    const current = this.sequence;
    this.sequence = (current + 1) % 256;
    return current;
  }
}
