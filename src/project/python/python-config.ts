import { isSecretName, mayBeSecret } from '../../core/mask.ts';
import type { Environment } from '../config/environment.ts';
import { readTextFile } from '../files/text-file.ts';
import { parseMarkedYaml, type Yaml } from '../yaml/file.ts';
import { mark, type Substitution } from '../yaml/template.ts';
import { type Answer, cacheSlot, checkProgramAgain } from './cache.ts';
import { pythonFor } from './child.ts';

export const PYTHON_CONFIG = 'config.py';

interface Exported {
  readonly settings: object;
  /** By the name of a variable that is not set, the text that stands for it among the settings. */
  readonly standIns: Readonly<Record<string, string>>;
}

/** Under these keys ldk keeps track of what came from the environment. */
const MAY_HOLD_SECRETS = /^(variables|(default_|state_)?connection|\w+_properties|(before|after)_all)$/;

/** What config.py's `Config` holds, as if it were config.yaml with an `env_var` for each value from the environment. */
export async function readPythonConfig(root: string, environment: Environment): Promise<Yaml> {
  checkProgramAgain(root);
  const slot = cacheSlot<Exported>(root, 'config', {});
  const { value, inputs, volatile } =
    slot.read() ?? slot.write(await pythonFor(root).call<Answer<Exported>>('config', {}));
  const source = readTextFile(root, PYTHON_CONFIG);
  const read = inputs.variables.filter((name) => mayBeSecret(name, environment[name] ?? ''));
  const dataFiles = inputs.files.filter((file) => !file.endsWith('.py'));
  const mayHaveRead = (key: string): boolean =>
    [...read, ...dataFiles].some(isSecretName) || (isSecretName(key) && (dataFiles.length > 0 || !!volatile));
  const substitutions: Substitution[] = [];
  const variableIn = (text: string, key: string): string | undefined => {
    if (source.includes(`"${text}"`) || source.includes(`'${text}'`)) return undefined;
    const held = read.find((name) => text.includes(environment[name] as string));
    // A value that is not written in the file may have been computed from a secret.
    return held ?? (mayHaveRead(key) && key !== 'type' ? key : undefined);
  };
  const marked = (item: unknown, key: string, isTracked: boolean): unknown => {
    if (Array.isArray(item)) return item.map((each) => marked(each, key, isTracked));
    if (typeof item === 'object' && item !== null) {
      const entries = Object.entries(item);
      return Object.fromEntries(
        entries.map(([name, each]) => [name, marked(each, name, isTracked || MAY_HOLD_SECRETS.test(name))]),
      );
    }
    const unset = Object.entries(value.standIns).find(([, text]) => String(item).includes(text))?.[0];
    if (unset) return mark(substitutions, { variable: unset, value: undefined, fromEnvironment: false });
    const variable = isTracked && typeof item === 'string' ? variableIn(item, key) : undefined;
    return variable ? mark(substitutions, { variable, value: String(item), fromEnvironment: true }) : item;
  };
  const text = JSON.stringify(marked(value.settings, '', false), undefined, 1);
  return parseMarkedYaml({ text, substitutions, lines: linesOfKeys(text, source) }, PYTHON_CONFIG);
}

/** For each line of the settings, the first line of the file that has its key, or else that of the line before. */
function linesOfKeys(json: string, source: string): number[] {
  const lines = source.split('\n');
  let last = 1;
  return json.split('\n').map((line) => {
    const key = /^\s*"(\w+)":/.exec(line)?.[1];
    if (key) last = lines.findIndex((each) => new RegExp(`\\b${key}["']?\\s*[=:]`).test(each)) + 1 || last;
    return last;
  });
}
