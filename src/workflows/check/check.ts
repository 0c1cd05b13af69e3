import { clusterMask } from '../../cluster/login/cluster-mask.ts';
import { onGateway } from '../../core/command-text.ts';
import { formatPlace, type Place, UserError } from '../../core/errors.ts';
import type { Repair } from '../../project/fault.ts';
import { maskFor } from '../../project/secrets.ts';
import { type CheckRequest, type Facts, gatherFacts } from './facts.ts';
import { faultOf, type Rule, Skip } from './rule.ts';
import { GROUPS, MACHINE_RULES, unknownRule } from './rules.ts';

export interface CheckResult {
  readonly group: string;
  readonly rule: string;
  readonly status: 'pass' | 'warn' | 'fail' | 'skip';
  readonly message: string;
  readonly place?: Place | undefined;
  readonly fix?: string | undefined;
  readonly repairs?: readonly Repair[];
  /** A skip for want of a cluster. */
  readonly blocked?: boolean;
}

type Finding = Omit<CheckResult, 'group' | 'rule'>;

/** One result for each fault, and one for each rule that found none. It takes no lock. */
export async function runChecks(
  request: CheckRequest,
  skipped: readonly string[] = [],
): Promise<CheckResult[]> {
  const facts = await gatherFacts(request);
  const inFile = facts.unreadable.settings ? undefined : facts.settings().skippedRules;
  const off = new Set([...skipped, ...(inFile?.value ?? [])]);
  const hide = await secretHider(facts);
  const rules = Object.entries(GROUPS).flatMap(([group, members]) =>
    members.map((rule) => ({ group, rule })),
  );
  const results = rules.map(async ({ group, rule }) => {
    const isMoot = request.gateway !== undefined && (rule.isLocal || MACHINE_RULES.includes(rule));
    const findings: Finding[] =
      off.has(rule.name) || isMoot
        ? [{ status: 'skip', message: isMoot ? 'It is about the local cluster.' : 'Turned off.' }]
        : await findingsOf(rule, facts);
    return findings.map((finding) => ({
      group,
      rule: rule.name,
      ...finding,
      message: hide(finding.message),
      fix: finding.fix && onGateway(hide(finding.fix), request.gateway),
    }));
  });
  const misnamed = (inFile?.value ?? []).flatMap((name) => unknownRule(name, inFile?.place) ?? []);
  return withFaults((await Promise.all(results)).flat(), 'settings-file', misnamed);
}

export function isFailure({ status, blocked }: CheckResult, strict: boolean): boolean {
  return status === 'fail' || (strict && (status === 'warn' || blocked === true));
}

export function titleOf({ rule, place }: CheckResult): string {
  return place ? `${rule} (${formatPlace(place)})` : rule;
}

async function findingsOf(rule: Rule, facts: Facts): Promise<Finding[]> {
  try {
    const { faults, otherwise } = await rule.check(facts);
    // Blueprints, and audits that several models use, show the same fault more than once.
    const distinct = new Map(faults.map((fault) => [JSON.stringify([fault.place, fault.message]), fault]));
    return distinct.size > 0 ? [...distinct.values()] : [{ status: 'pass', message: otherwise }];
  } catch (error) {
    if (error instanceof UserError) return [faultOf(error)];
    if (!(error instanceof Skip)) throw error;
    return [{ status: 'skip', message: error.message, fix: error.fix, blocked: error.blocked }];
  }
}

/** Only here are all the rules' names known, so a name that is none of them is added to its rule afterwards. */
function withFaults(results: CheckResult[], rule: string, errors: readonly UserError[]): CheckResult[] {
  if (errors.length === 0) return results;
  return results.flatMap((result) =>
    result.rule === rule ? errors.map((error) => ({ ...result, ...faultOf(error) })) : [result],
  );
}

/** Trino and its drivers quote values in their complaints, and a variable may be part of a name. */
async function secretHider({
  root,
  elsewhere,
  unreadable,
  config,
}: Facts): Promise<(text: string) => string> {
  const hideSecrets = await clusterMask(elsewhere?.root ?? root);
  const mask = maskFor(unreadable.config ? [] : [...config().variables.values()]);
  return (text) => mask(hideSecrets(text));
}
