/** Gives a cell's value in a spelling that Trino casts to the column's type with no loss, or throws `CellError`. */
export interface CellReader {
  (text: string): string;
  /** A pattern of the usual cells that it gives back as they are. */
  readonly unchanged?: string;
}

/** Passes what matches `unchanged`, and has `read` look at the rest. */
export function passing(unchanged: string, read: (text: string) => string): CellReader {
  const whole = new RegExp(`^(?:${unchanged})$`);
  return Object.assign((text: string) => (whole.test(text) ? text : read(text)), { unchanged });
}

/** Why a cell does not fit its type. It is no `Error`, since inference meets many and needs no stack. */
export class CellError {
  /** Completes "…, which". */
  readonly problem: string;
  readonly fix: string;

  constructor(problem: string, fix: string) {
    this.problem = problem;
    this.fix = fix;
  }
}

export function unreadable(kind: string, example: string): CellError {
  return new CellError(
    `is not ${kind}`,
    `Write it like ${example}, leave the cell empty for NULL, or declare the column VARCHAR.`,
  );
}

export function wouldChange(type: string): CellError {
  return new CellError(
    `${type} cannot hold exactly`,
    'Declare a wider type for the column, or change the value.',
  );
}
