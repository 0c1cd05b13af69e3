/** A way to put files where a catalog of the local cluster reads them. Nothing for a catalog that has none. */
export type Uploads = (catalog: string) => Promise<UploadArea | undefined>;

export interface UploadArea {
  /** Trino's address for the folder with this name. */
  location(name: string): string;
  /** Copies a local folder's files into that folder, which Trino has made. */
  upload(from: string, name: string): Promise<void>;
}
