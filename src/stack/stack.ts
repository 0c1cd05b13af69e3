export type RuntimeName = 'docker' | 'native';
export type Role = 'coordinator' | 'worker';

/** One description of a project's cluster. Every generated file is a pure function of it. */
export interface Stack {
  readonly projectId: string;
  readonly sharedSecret: string;
  /** The coordinator's port on the host's loopback address. */
  readonly port: number;
  /** With none, the coordinator does the work. */
  readonly workers: number;
  /** For each node: heap and headroom together. */
  readonly memoryMb: number;
  readonly catalogs: readonly Catalog[];
  readonly install: Install;
}

/** Where Trino comes from. */
export type Install = ImageInstall | NativeInstall;

export interface ImageInstall {
  readonly runtime: 'docker';
  readonly image: string;
  /** Unknown for an image whose tag is not a release number. */
  readonly version: number | undefined;
  /** Set for an image that is not laid out like the official one. */
  readonly etcDir: string | undefined;
}

export interface NativeInstall {
  readonly runtime: 'native';
  readonly version: number;
  readonly home: string;
  readonly java: Java;
  /** Holds the warehouse. */
  readonly dataDir: string;
}

export interface Java {
  readonly path: string;
  readonly major: number;
}

export type Catalog =
  | { readonly kind: 'iceberg' | 'tpch'; readonly name: string }
  | {
      readonly kind: 'properties';
      readonly name: string;
      /** A secret appears here only as `${ENV:NAME}`. */
      readonly properties: Readonly<Record<string, string>>;
      readonly writable: boolean;
    };

export interface Node {
  readonly name: string;
  readonly role: Role;
}

export const COORDINATOR = 'coordinator';

export function nodesOf({ workers }: Pick<Stack, 'workers'>): Node[] {
  const workerNodes = Array.from(
    { length: workers },
    (_, index): Node => ({
      name: `worker-${index + 1}`,
      role: 'worker',
    }),
  );
  return [{ name: COORDINATOR, role: 'coordinator' }, ...workerNodes];
}

/** Trino reports this without authentication, which is how ldk tells its own cluster from another. */
export function environmentName(projectId: string): string {
  return `ldk_${projectId}`;
}
