import { buildGrammar } from '../../../scripts/grammar.mjs';

/** Tests that run from the sources need this one part of the build. */
export default function setup() {
  return buildGrammar('dist/grammar');
}
