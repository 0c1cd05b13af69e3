import { createHash, randomBytes } from 'node:crypto';
import type { SecureContext } from 'node:tls';
import { isSameSecret } from '../access.ts';
import { integer, PacketReader, terminated } from './bytes.ts';
import type { Channel } from './channel.ts';
import { COLLATION } from './column-types.ts';
import { badPacket, WireError } from './errors.ts';
import { AUTOCOMMIT } from './replies.ts';
import { SERVER_VERSION } from './variables.ts';

const CAN = {
  longPassword: 0x1,
  longFlags: 0x4,
  nameDatabase: 0x8,
  protocol41: 0x200,
  tls: 0x800,
  transactions: 0x2000,
  secureConnection: 0x8000,
  multipleResults: 0x2_0000,
  plugins: 0x8_0000,
} as const;
const CAPABILITIES = Object.values(CAN).reduce<number>((all, flag) => all | flag, 0);

const PROTOCOL_VERSION = 10;
const SALT_BYTES = 20;
const NATIVE = 'mysql_native_password';
const SHA2 = 'caching_sha2_password';
const SHA2_ACCEPTED = Buffer.of(1, 3);
const SWITCH_PLUGIN = 0xfe;

type Prover = (password: string, salt: Buffer) => Buffer;

/** What a client that knows the password sends, by plugin. */
const PROOFS: ReadonlyMap<string, Prover> = new Map<string, Prover>([
  [NATIVE, (password, salt) => scramble('sha1', password, (twice) => [salt, twice])],
  [SHA2, (password, salt) => scramble('sha256', password, (twice) => [twice, salt])],
  ['mysql_clear_password', terminated],
]);

export interface Gate {
  readonly tls: SecureContext;
  /** The password. With none, anyone who reaches the port may enter. */
  readonly token: string | undefined;
}

interface Login {
  readonly user: string;
  readonly database: string | undefined;
}

interface Response extends Login {
  readonly plugin: string;
  readonly proof: Buffer;
}

/** Greets a client and checks its password. The caller sends the OK that lets it in. */
export async function shakeHands(channel: Channel, id: number, { tls, token }: Gate): Promise<Login> {
  // Clients read the salt as text that ends at a zero byte.
  const salt = Buffer.from(randomBytes(SALT_BYTES).toString('base64').slice(0, SALT_BYTES));
  await channel.send([greeting(id, salt)]);
  let packet = await channel.read();
  if (new PacketReader(packet).integer(4) & CAN.tls) {
    channel.startTls(tls);
    packet = await channel.read();
  }
  const response = readResponse(new PacketReader(packet));
  if (token !== undefined) await checkPassword(channel, response, salt, token);
  return { user: response.user, database: response.database };
}

function greeting(id: number, salt: Buffer): Buffer {
  return Buffer.concat([
    integer(PROTOCOL_VERSION, 1),
    terminated(SERVER_VERSION),
    integer(id, 4),
    terminated(salt.toString('latin1', 0, 8)),
    integer(CAPABILITIES, 2),
    integer(COLLATION.id, 1),
    integer(AUTOCOMMIT, 2),
    integer(CAPABILITIES >>> 16, 2),
    integer(SALT_BYTES + 1, 1),
    Buffer.alloc(10),
    terminated(salt.toString('latin1', 8)),
    terminated(NATIVE),
  ]);
}

function readResponse(reader: PacketReader): Response {
  const can = reader.integer(4);
  if (!(can & CAN.protocol41 && can & CAN.secureConnection)) throw badPacket();
  // The client's largest packet, its character set and a filler.
  reader.bytes(28);
  const user = reader.terminated();
  const proof = reader.sized();
  const database = (can & CAN.nameDatabase && reader.terminated()) || undefined;
  const plugin = (can & CAN.plugins && reader.terminated()) || NATIVE;
  return { user, database, plugin, proof };
}

async function checkPassword(
  channel: Channel,
  response: Response,
  salt: Buffer,
  token: string,
): Promise<void> {
  if (!channel.encrypted)
    throw new WireError(
      'needs-tls',
      'This server has a token, so it needs TLS.',
      'Turn on TLS in the client.',
    );
  const plugin = PROOFS.has(response.plugin) ? response.plugin : NATIVE;
  let { proof } = response;
  // A client that prefers another plugin than the greeting's sends no proof until it is asked.
  if (plugin !== response.plugin || proof.length === 0) {
    await channel.send([Buffer.concat([Buffer.of(SWITCH_PLUGIN), terminated(plugin), salt, Buffer.of(0)])]);
    proof = await channel.read();
  }
  const wanted = PROOFS.get(plugin)?.(token, salt);
  if (!wanted || !isSameSecret(proof, wanted))
    throw new WireError('access-denied', 'Access denied.', "Give the server's token as the password.");
  if (plugin === SHA2) await channel.send([SHA2_ACCEPTED]);
}

function scramble(algorithm: string, password: string, salted: (twice: Buffer) => Buffer[]): Buffer {
  const once = hash(algorithm, Buffer.from(password));
  const mask = hash(algorithm, Buffer.concat(salted(hash(algorithm, once))));
  return Buffer.from(once.map((byte, index) => byte ^ mask.readUInt8(index)));
}

function hash(algorithm: string, bytes: Buffer): Buffer {
  return createHash(algorithm).update(bytes).digest();
}
