import { stringify } from 'yaml';
import { digest } from '../digest.ts';
import { secretNames, VOLUME_DIR } from './catalogs.ts';
import { CONTAINER_PORT, CONTAINER_WORK_DIR, etcFiles, generated } from './etc-files.ts';
import { PLUGIN_DIR, pluginsInUse } from './plugins.ts';
import { COORDINATOR, type ImageInstall, type Node, nodesOf, type Stack } from './stack.ts';

export const PROJECT_LABEL = 'ldk.project';
export const NODE_LABEL = 'ldk.node';

const INSTALL_DIR = '/usr/lib/trino';
const ETC_DIR = '/etc/trino';
/** Trino needs 4,096, and a rootless engine cannot grant the 131,072 that it recommends. */
const OPEN_FILES = 16_384;

export function composeProject(projectId: string): string {
  return `ldk-${projectId}`;
}

export function warehouseVolume(projectId: string): string {
  return `${composeProject(projectId)}-warehouse`;
}

/** Uses only what Compose 1.29 and every later release read alike. */
export function composeFile(stack: Stack, install: ImageInstall): string {
  const services = nodesOf(stack).map((node) => [node.name, service(stack, install, node)]);
  const document = {
    services: Object.fromEntries(services),
    volumes: {
      warehouse: { name: warehouseVolume(stack.projectId), labels: { [PROJECT_LABEL]: stack.projectId } },
    },
  };
  const text = stringify(document, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
  return generated(stack, [text.trimEnd()]);
}

function service(stack: Stack, { image, etcDir }: ImageInstall, { name, role }: Node): object {
  return {
    image,
    hostname: name,
    // An image with another layout knows best how to start itself.
    ...(etcDir ? {} : { command: ['sh', '-c', startCommand(stack, name)] }),
    // A secret has only its name here, so Compose passes on the value without interpreting it.
    // Java then decodes it by the locale.
    environment: ['LC_ALL=C.UTF-8', ...secretNames(stack.catalogs)],
    ...(role === 'coordinator'
      ? { ports: [`127.0.0.1:${stack.port}:${CONTAINER_PORT}`] }
      : { depends_on: [COORDINATOR] }),
    volumes: [`./${role}/etc:${etcDir ?? ETC_DIR}:ro,z`, `warehouse:${VOLUME_DIR}`],
    mem_limit: `${stack.memoryMb}m`,
    stop_grace_period: '5s',
    ulimits: { nofile: { soft: OPEN_FILES, hard: OPEN_FILES } },
    labels: {
      [PROJECT_LABEL]: stack.projectId,
      [NODE_LABEL]: name,
      // Compose cannot see into mounted files. This makes it replace a node whose files have changed.
      'ldk.etc': digest(etcFiles(stack, role)),
    },
  };
}

/** Plugin names hold only letters, digits and dashes, so they need no quoting. */
function startCommand(stack: Stack, name: string): string {
  const launch = `exec ${INSTALL_DIR}/bin/launcher run --etc-dir ${ETC_DIR} -Dnode.id=${name}`;
  const plugins = pluginsInUse(stack)?.map((plugin) => `${INSTALL_DIR}/plugin/${plugin}`);
  if (!plugins) return launch;
  const links = `${CONTAINER_WORK_DIR}/${PLUGIN_DIR}`;
  return `mkdir -p ${links} && ln -sf ${plugins.join(' ')} ${links} && ${launch}`;
}
