import { UserError } from '../../core/errors.ts';

/** A file names a model that the project lacks, which may only be because the model's own file is broken. */
export class UnknownModelError extends UserError {
  readonly key: string;

  constructor(key: string, ...rest: ConstructorParameters<typeof UserError>) {
    super(...rest);
    this.key = key;
  }
}
