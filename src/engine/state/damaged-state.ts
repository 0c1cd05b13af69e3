import { type Place, UserError } from '../../core/errors.ts';

/** State that no later try will read either, unlike state that is locked or out of reach. */
export class DamagedStateError extends UserError {
  constructor(evidence: string, place: Place) {
    super('The state is damaged.', {
      code: 'state-damaged',
      place,
      details: [evidence],
      fix: 'Put a good copy in its place, or for the local cluster run `ldk snapshot restore NAME`. With neither, move it away and plan again.',
    });
  }
}
