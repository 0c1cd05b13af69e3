import type { UserError } from '../../core/errors.ts';
import { type Fault, fail } from '../../project/fault.ts';
import type { Facts } from './facts.ts';

/** What the generated reference says of a rule. */
export interface RuleInfo {
  /** Users turn rules off by name, so a name never changes. */
  readonly name: string;
  readonly finds: string;
  /** The items of Vulcan's manual that it covers, such as `L1 F12`. */
  readonly manual?: string;
}

export interface Rule extends RuleInfo {
  /** It says nothing about a gateway's cluster, as no rule about the machine does. */
  readonly isLocal?: boolean;
  /** Gives the faults, or for none what is so, which is shown with the pass. Throws `Skip` if it cannot tell. */
  check(facts: Facts): Verdict | Promise<Verdict>;
}

export interface Verdict {
  readonly faults: readonly Fault[];
  readonly otherwise: string;
}

/** A rule's reason for giving no answer. */
export class Skip extends Error {
  /** Set where the rule wanted a cluster and had none, which `--strict` counts as a failure. */
  readonly blocked: boolean;
  readonly fix: string | undefined;

  constructor(reason: string, { blocked = false, fix }: { blocked?: boolean; fix?: string } = {}) {
    super(reason);
    this.blocked = blocked;
    this.fix = fix;
  }
}

export function verdict(faults: readonly Fault[], otherwise: string): Verdict {
  return { faults, otherwise };
}

export function faultOf({ message, place, fix }: UserError): Fault {
  return fail(message, place, fix);
}
