/** A folder of `src/java/`. Its `.java` files are compiled, and the others go into its JAR as they are. */
export interface JavaModule {
  readonly name: string;
  /** For messages, such as "The Koralium connector". */
  readonly title: string;
  /** The releases of Trino whose classes it is written for. */
  readonly versions: readonly number[];
  /** Trino's JARs that it is compiled against, as shell patterns under Trino's home, such as `lib/*.jar`. */
  readonly provided: readonly string[];
  /** More of them, which are also copied beside its JAR. */
  readonly bundled?: readonly string[];
  /** The paths of JARs on this machine, which are copied too. A file's name must tell its version. */
  readonly libraries?: readonly string[];
}

/** The patterns of all that its build reads of Trino. */
export function jarsOf({ provided, bundled = [] }: JavaModule): string[] {
  return [...provided, ...bundled];
}
