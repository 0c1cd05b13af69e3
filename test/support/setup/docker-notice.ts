import { hasDocker } from '../docker.ts';

const NOTICE = 'No Docker engine answers, so the tests of the docker runtime DID NOT RUN.';

export default function setup() {
  if (hasDocker) return undefined;
  if (process.env.CI === 'true')
    throw new Error('No Docker engine answers. In CI the docker runtime must be tested.');
  // After the summary, where it cannot be missed.
  return () => console.warn(`\n${NOTICE}\n`);
}
