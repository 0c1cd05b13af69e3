import { type UserError, unsupported } from '../../core/errors.ts';
import type { Config } from '../config/config.ts';
import { attempt } from '../problems.ts';
import { listFiles } from './list.ts';
import { readTextFile } from './text-file.ts';

const PYTHON_COMMENTS = /#.*|"""[\s\S]*?"""|'''[\s\S]*?'''/g;
const JINJA_COMMENTS = /--.*|\{#[\s\S]*?#\}/g;

const FOREIGN = [
  { folder: 'models', extension: '.py', comments: PYTHON_COMMENTS, feature: 'Python models' },
  { folder: 'macros', extension: '.py', comments: PYTHON_COMMENTS, feature: 'Python macros' },
  { folder: 'signals', extension: '.py', comments: PYTHON_COMMENTS, feature: 'Python signals' },
  { folder: 'macros', extension: '.sql', comments: JINJA_COMMENTS, feature: 'Jinja macro files' },
];

/** One refusal for each file of code that only the other engines can run. Files with no code are harmless. */
export function refusedFiles(config: Config): UserError[] {
  const problems: UserError[] = [];
  for (const { folder, extension, comments, feature } of FOREIGN) {
    for (const file of listFiles(config, folder, [extension])) {
      const code = attempt(problems, () => readTextFile(config.root, file).replace(comments, '').trim());
      if (code) problems.push(unsupported(feature, { file }));
    }
  }
  return problems;
}
