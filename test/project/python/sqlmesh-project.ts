import { readdirSync, rmSync } from 'node:fs';
import { afterAll, beforeAll } from 'vitest';
import { SAMPLE_MOMENT } from '../../../src/project/models/loading.ts';
import { renderModel } from '../../../src/project/models/render.ts';
import { type Files, newProject } from '../../support/project-folder.ts';
import { activateSqlmesh } from '../../support/sqlmesh.ts';

/** One folder for all of a file's tests, since each folder costs a start of Python. */
export function oneFolder() {
  const project = newProject();
  beforeAll(activateSqlmesh, 300_000);
  afterAll(() => rmSync(project.root, { recursive: true }));
  return (files: Files) => {
    for (const name of readdirSync(project.root)) project.remove(name);
    project.write(files);
    return project;
  };
}

export function macro(name: string, body: string, parameters = '') {
  return `from sqlmesh import macro\n\n@macro()\ndef ${name}(evaluator${parameters}):\n    """Docs."""\n\n    ${body}\n`;
}

/** On one line, and without quotes around names. */
export function rendered(project, table: string, moment = {}) {
  const model = project.models.find(({ name }) => name.table === table);
  const { preStatements, query, postStatements } = renderModel(project, model, {
    ...SAMPLE_MOMENT,
    ...moment,
  });
  return [...preStatements, query, ...postStatements].join('; ').replaceAll('"', '').replace(/\s+/g, ' ');
}
