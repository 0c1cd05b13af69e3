import { fail, warn } from '../../../project/fault.ts';
import type { Facts } from '../facts.ts';
import { outputOf } from '../output-of.ts';
import { type Rule, Skip, verdict } from '../rule.ts';

const PYTHON = '3.10';
/** Of the image that Vulcan's manual for Trino was tested with. No file of a project names the deployed one. */
const IMAGE_LINE = '0.228.1';
const VERSION = /\d+(?:\.\d+)+\S*/;

export const python: Rule = {
  name: 'python',
  finds: 'With `--engine vulcan`, no Python 3.10 on the PATH.',
  manual: 'L2',
  async check(facts) {
    requireVulcan(facts);
    const version = (await versionOf('python')) ?? (await versionOf('python3'));
    const message = `Vulcan needs Python ${PYTHON}, and the PATH has ${version ?? 'none'}.`;
    const fix = `Activate a Python ${PYTHON} environment that holds the Vulcan wheel.`;
    return verdict(version?.startsWith(`${PYTHON}.`) ? [] : [fail(message, undefined, fix)], message);
  },
};

export const vulcanWheel: Rule = {
  name: 'vulcan-wheel',
  finds: 'With `--engine vulcan`, no wheel. One outside the line 0.228.1 is a warning.',
  manual: 'L2',
  async check(facts) {
    requireVulcan(facts);
    const version = await versionOf('vulcan');
    const fix = 'Install the wheel of the same version as the vulcan-trino image that you deploy.';
    if (!version) return verdict([fail('`vulcan --version` gives no version.', undefined, fix)], '');
    const message = `The wheel is ${version}, and the validated images are ${IMAGE_LINE}.x.`;
    return verdict(
      `${version}.`.startsWith(`${IMAGE_LINE}.`) ? [] : [warn(message, undefined, fix)],
      message,
    );
  },
};

function requireVulcan({ engine }: Facts): void {
  if (engine !== 'vulcan') throw new Skip('Only --engine vulcan needs it.');
}

async function versionOf(program: string): Promise<string | undefined> {
  return VERSION.exec((await outputOf(program, ['--version'])) ?? '')?.[0];
}
