import { stringify } from 'yaml';

export const STOCK_PORT = 18_990;

const JVM_FLAGS = [
  '-server',
  '-Xmx4G',
  '-XX:+UseG1GC',
  '-XX:G1HeapRegionSize=32M',
  '-XX:+UseGCOverheadLimit',
  '-XX:+ExplicitGCInvokesConcurrent',
  '-XX:+HeapDumpOnOutOfMemoryError',
  '-Djdk.attach.allowAttachSelf=true',
  '--enable-native-access=ALL-UNNAMED',
  '--add-opens=java.base/java.nio=ALL-UNNAMED',
  '--sun-misc-unsafe-memory-access=allow',
];

const EVERY_NODE = [
  'http-server.http.port=8080',
  'discovery.uri=http://coordinator:8080',
  'internal-communication.shared-secret=benchmark',
];

const ROLE_LINES = {
  coordinator: ['coordinator=true', 'node-scheduler.include-coordinator=false'],
  worker: ['coordinator=false'],
};

/** The settings that Vulcan's manual gives for a coordinator and workers, with these catalog files. */
export function stockFiles(
  image: string,
  catalogs: Readonly<Record<string, string>>,
): Record<string, string> {
  const etc = Object.entries(ROLE_LINES).flatMap(([role, lines]) =>
    Object.entries({
      'jvm.config': JVM_FLAGS.join('\n'),
      'config.properties': [...lines, ...EVERY_NODE].join('\n'),
      'node.properties': 'node.data-dir=/data/trino\nnode.environment=stock',
      'log.properties': 'io.trino=INFO',
      ...catalogs,
    }).map(([path, text]) => [`${role}/${path}`, text]),
  );
  const node = (role: string): object => ({
    image,
    volumes: [`./${role}:/etc/trino:ro`],
    ulimits: { nofile: { soft: 16_384, hard: 16_384 } },
  });
  const worker = (): object => ({ ...node('worker'), depends_on: ['coordinator'] });
  const coordinator = { ...node('coordinator'), ports: [`127.0.0.1:${STOCK_PORT}:8080`] };
  const services = { coordinator, 'worker-1': worker(), 'worker-2': worker() };
  return { ...Object.fromEntries(etc), 'docker-compose.yml': stringify({ services }) };
}
