import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadProjectInputs } from '../../cluster/readiness/project-inputs.ts';
import { isSecretName, maskSecrets, mayBeSecret } from '../../core/mask.ts';
import { makeStateFolderFor } from '../../core/state-folder.ts';
import { userDataDir } from '../../core/user-dirs.ts';
import { SETTING_PREFIX } from '../../project/catalogs/variables.ts';
import type { Config } from '../../project/config/config.ts';
import { loadEnvironment } from '../../project/config/environment.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { attempt } from '../../project/problems.ts';
import { environmentValues } from '../../project/yaml/file.ts';

type Variable = readonly [name: string, value: string | undefined];

export const HISTORY_SIZE = 1000;

const LITERAL = /'(?:[^']|'')*'/g;
const SECRET_WORD =
  /passw|passphrase|pwd|secret|token|credential|(api|access|private|account|json)[-_. ]?key|identified\s+by|authorization|bearer|:\/\/[^\s/:@]*:[^\s/@]+@|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]+\.eyJ/i;

/** Beside the state. With `--connection` there is no `config`, and one history serves every folder. */
export async function openHistory(dir: string, config: Config | undefined): Promise<SqlHistory> {
  const file = join(config ? dirname(config.statePath) : userDataDir(), 'sql-history');
  const root = config?.root ?? attempt([], () => findProjectRoot(dir)) ?? dir;
  await makeStateFolderFor(root, file);
  const configured = [
    ...Object.entries(loadEnvironment(root)).filter(([name, value]) => value !== process.env[name]),
    ...(config
      ? environmentValues(config.yaml).map(({ variable, value }): Variable => [variable, value])
      : []),
    ...Object.entries(config && !config.remote ? (await loadProjectInputs(root)).secrets : {}),
  ].filter(([name]) => !name.startsWith(SETTING_PREFIX));
  return new SqlHistory(file, configured);
}

/** The prompt's statements, newest first. One that may hold a secret is recalled in this session, and never saved. */
export class SqlHistory {
  readonly entries: string[];
  readonly #file: string;
  readonly #isSafe: (statement: string) => boolean;

  /** `configured` are the variables that the project's files set or read. */
  constructor(file: string, configured: readonly Variable[]) {
    this.#file = file;
    const anywhere = finder(
      [...Object.entries(process.env), ...configured].filter(([name]) => isSecretName(name)),
    );
    // A host's or a catalog's name is no secret as an identifier.
    const asValue = finder(configured);
    this.#isSafe = (statement) => {
      const literals = (statement.match(LITERAL) ?? []).map((text) => text.replaceAll("''", "'"));
      const values = [...literals, ...(statement.match(/\b\d+\b/g) ?? [])];
      const hasLogin = literals.length > 0 && SECRET_WORD.test(statement);
      return !hasLogin && ![statement, ...literals].some(anywhere) && !values.some(asValue);
    };
    const saved = existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
    this.entries = saved.filter(this.#isSafe);
    if (this.entries.length < saved.length) this.#save();
  }

  add(statement: string): void {
    if (statement === this.entries[0] || statement.includes('\n')) return;
    this.entries.unshift(statement);
    this.entries.splice(HISTORY_SIZE);
    this.#save();
  }

  #save(): void {
    const lines = this.entries.filter(this.#isSafe).map((entry) => `${entry}\n`);
    mkdirSync(dirname(this.#file), { recursive: true });
    writeFileSync(this.#file, lines.join(''), { mode: 0o600 });
  }
}

function finder(variables: readonly Variable[]): (text: string) => boolean {
  const secrets = variables.flatMap(([name, text = '']) =>
    mayBeSecret(name, text) ? { text, standIn: '' } : [],
  );
  const mask = maskSecrets(secrets);
  return (text) => mask(text) !== text;
}
