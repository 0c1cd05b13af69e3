/** A way to put files where a catalog of the local cluster reads them. Nothing for a catalog that has none. */
export type Inbox = (catalog: string) => Promise<DropOff | undefined>;

export interface DropOff {
  /** Trino's address for the folder with this name. */
  location(name: string): string;
  /** Copies a local folder's files into that folder, which Trino has made. */
  deliver(from: string, name: string): Promise<void>;
}
