import { checkDatabase, DATABASE } from '../../semantic/sql/read/select.ts';
import type { BugReporter } from '../failure.ts';
import { PacketReader, utf8 } from './bytes.ts';
import type { Channel } from './channel.ts';
import { describeError, WireError } from './errors.ts';
import { type Gate, shakeHands } from './handshake.ts';
import { PreparedStatements } from './prepared.ts';
import { binaryRow, errorPacket, OK, type RowEncoder, resultPackets, textRow } from './replies.ts';
import { runStatement, type Session, type Source, type StatementContext } from './statements.ts';

const COMMAND = {
  quit: 0x01,
  use: 0x02,
  query: 0x03,
  statistics: 0x09,
  ping: 0x0e,
  prepare: 0x16,
  execute: 0x17,
  sendPiece: 0x18,
  closeStatement: 0x19,
  resetStatement: 0x1a,
  resetConnection: 0x1f,
} as const;

/** A client's user name is the group that it asks as. */
export interface Sources extends Pick<Source, 'environment'> {
  as(user: string): Source;
}

export interface Host extends Gate {
  readonly source: Sources;
  readonly reportBug: BugReporter;
  readonly kill: StatementContext['kill'];
  readonly handshakeMs: number;
}

/** One client, from the greeting to its leaving. */
export class Connection {
  private readonly channel: Channel;
  private readonly id: number;
  private readonly host: Host;
  private prepared = new PreparedStatements();
  private running: AbortController | undefined;

  constructor(channel: Channel, id: number, host: Host) {
    this.channel = channel;
    this.id = id;
    this.host = host;
    channel.closed.addEventListener('abort', () => this.interrupt());
  }

  /** Never rejects: a fault that ends the connection is told to the client, if it is still there. */
  async serve(): Promise<void> {
    try {
      const session = await this.admit();
      for (;;) {
        const request = new PacketReader(await this.channel.readCommand());
        const command = request.integer(1);
        if (command === COMMAND.quit) break;
        await this.channel.send(
          await this.reply(command, request, session).catch((error) => [this.explain(error)]),
        );
      }
    } catch (error) {
      if (!this.channel.closed.aborted) return this.channel.end(this.explain(error));
    }
    this.channel.destroy();
  }

  interrupt(): void {
    this.running?.abort();
  }

  destroy(): void {
    this.channel.destroy();
  }

  private async admit(): Promise<Session> {
    const deadline = setTimeout(() => this.destroy(), this.host.handshakeMs);
    try {
      const { user, database = DATABASE } = await shakeHands(this.channel, this.id, this.host);
      const session = { id: this.id, user, database: checkDatabase(database), settings: new Map() };
      await this.channel.send([OK]);
      return session;
    } finally {
      clearTimeout(deadline);
    }
  }

  private async reply(command: number, request: PacketReader, session: Session): Promise<Iterable<Buffer>> {
    switch (command) {
      case COMMAND.query:
        return this.answer(utf8(request.rest()), session, textRow);
      case COMMAND.prepare:
        return this.prepared.prepare(utf8(request.rest()));
      case COMMAND.execute:
        return this.answer(this.prepared.bind(request), session, binaryRow);
      case COMMAND.sendPiece:
      case COMMAND.resetStatement:
        this.prepared.markStreamed(request.integer(4), command === COMMAND.sendPiece);
        return command === COMMAND.sendPiece ? [] : [OK];
      case COMMAND.closeStatement:
        this.prepared.close(request.integer(4));
        return [];
      case COMMAND.use:
        session.database = checkDatabase(utf8(request.rest()));
        return [OK];
      case COMMAND.resetConnection:
        session.settings = new Map();
        this.prepared = new PreparedStatements();
        return [OK];
      case COMMAND.statistics:
        return [Buffer.from(`Uptime: ${Math.floor(process.uptime())}`)];
      case COMMAND.ping:
        return [OK];
      default:
        throw new WireError('unknown-command', `This server has no command ${command}.`, 'Send SQL instead.');
    }
  }

  private async answer(text: string, session: Session, encode: RowEncoder): Promise<Iterable<Buffer>> {
    this.running = new AbortController();
    const { signal } = this.running;
    try {
      const source = this.host.source.as(session.user);
      const result = await runStatement(text, session, { ...this.host, source, signal });
      return result ? resultPackets(result, encode) : [OK];
    } catch (error) {
      throw signal.aborted
        ? new WireError('interrupted', 'The query was cancelled.', 'Send it again if you need it.')
        : error;
    }
  }

  private explain(error: unknown): Buffer {
    return errorPacket(describeError(error, this.host.reportBug, this.host.source.environment));
  }
}
