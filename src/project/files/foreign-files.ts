import type { Place } from '../../core/errors.ts';
import type { Config } from '../config/config.ts';
import { pythonCode } from '../python/needs-python.ts';
import { listFiles } from './list.ts';

/** Where each Python model's decorator is. */
export function pythonModels(config: Config): Place[] {
  return listFiles(config, 'models', ['.py']).flatMap((file) =>
    pythonCode(config.root, file)
      .split('\n')
      .flatMap((text, index) => (/^\s*@(?:\w+\.)*model\b/.test(text) ? { file, line: index + 1 } : [])),
  );
}
