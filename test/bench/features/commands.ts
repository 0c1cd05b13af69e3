import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as Library from '../../../src/workflows/library/index.ts';
import { EDIT } from './inputs.ts';
import type { Trial } from './trial.ts';

/** The commands that read only the project's files. */
export async function timeFileCommands({ command }: Trial): Promise<void> {
  await command('lint', '0 errors');
  await command('lineage', 's.last');
  await command('lineage s.first --column amount', 'facts_metric');
  await command('render s.last', 'SELECT');
  await command('rename s.first s.origin --explain', 's.origin');
  await command('rename s.first.amount price --explain', 'price');
}

/** The first plan, and one with nothing to do. */
export async function timeBuild({ command }: Trial): Promise<void> {
  await command('plan --auto-apply', 'Applied to prod');
  await command('plan', 'No changes');
}

/** The commands that read what is built. */
export async function timeReaders({ command, project }: Trial): Promise<void> {
  await command('status', 'ready');
  await command('check', 'passed');
  await command('run', 'Nothing to run');
  await command('catalog lakehouse amount --limit 100000', 's.last');
  await command('profile s.last', 's.last');
  await command('query --metrics facts_metric', 'facts_metric');
  await command('pull --gateway team', 'orders.parquet');
  await rm(join(project.root, 'fixtures'), { recursive: true });
}

export async function timeChecks({ command }: Trial): Promise<void> {
  await command('test', 'passed');
  await command('audit --run', 'passed');
  await command('audit', 'passed');
}

/** An edit that reaches every model, built in dev and compared with prod. */
export async function timeReview({ command, project }: Trial): Promise<void> {
  const path = join(project.root, 'models/first.sql');
  const text = await readFile(path, 'utf8');
  await writeFile(path, text.replace(...EDIT));
  await command('plan dev --auto-apply --skip-tests', 'Applied to dev');
  await command('diff dev', 'amount');
  await writeFile(path, text);
}

export async function timeSnapshots({ command, project }: Trial): Promise<void> {
  await command('snapshot save kept', 'kept');
  await command('snapshot restore kept --yes', 'kept');
  await project.ldk('snapshot', 'delete', 'kept', '--yes');
}

export async function timeLibrary({ time, project }: Trial): Promise<void> {
  const { attach }: typeof Library = await import(pathToFileURL('dist/library/index.js').href);
  const own = { ...process.env };
  Object.assign(process.env, project.env);
  try {
    const cluster = await attach({ dir: project.root });
    const firstRow = ({ rows }: { readonly rows: readonly object[] }): string =>
      Object.keys(rows[0] ?? {}).join();
    await time('Library: query', 'amount', () => cluster.query('SELECT * FROM s.last').then(firstRow));
    await time('Library: ask', 'total_amount', () =>
      cluster.ask({ measures: ['facts.total_amount'] }).then(firstRow),
    );
  } finally {
    process.env = own;
  }
}
