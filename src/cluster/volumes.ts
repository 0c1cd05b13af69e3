export const WAREHOUSE = 'warehouse';

/** A cluster's data, as tar archives: the warehouse, and a volume for each service's server, named as that is. */
export interface Volumes {
  /** The warehouse's path as Trino sees it. */
  readonly warehousePath: string;
  list(): Promise<string[]>;
  /** Of all the volumes together. */
  bytes(): Promise<number>;
  /** Gives the volume's archive to `use`. */
  read<T>(name: string, use: (archive: AsyncIterable<Uint8Array>) => Promise<T>): Promise<T>;
  /** Makes a volume, which must not exist, from a file that holds what `read` gave. */
  create(name: string, archiveFile: string): Promise<void>;
}
