import { type Place, UserError, unsupported } from '../../core/errors.ts';
import { isSecretName, type Mask, maskSecrets, mayBeSecret } from '../../core/mask.ts';
import { loadEnvironment } from '../config/environment.ts';

/** An exception in the child. */
export interface Fault {
  readonly kind: keyof typeof FIXES | 'unsupported';
  readonly message: string;
  readonly details: readonly string[];
  /** The innermost of the user's Python files that was running. */
  readonly file?: string;
  readonly line?: number | null;
}

const FIXES = {
  python: 'Correct the Python code.',
  refusal: 'Correct the Python code.',
  import: "Add its package to requirements.txt, or install it in the project's virtual environment.",
  moduleEdited: 'Run `ldk plan` to apply the edit, or undo it.',
  sqlmesh: 'Correct the file. SQLMesh cannot read it either.',
  readsFile:
    'Make the file a SEED model, or put it under fixtures/<catalog>/<schema>/ and read it as a table.',
  untranslatable: 'Write that part in a way that Trino has, or give the model `dialect trino` and Trino SQL.',
};

/** `reading` is the file that the child was at, if ldk knows it. */
export function faultError(fault: Fault, root: string, reading?: string): UserError {
  const mask = secretMask(root);
  const file = fault.file ?? reading;
  const place: Place | undefined = file ? { file, ...(fault.line ? { line: fault.line } : {}) } : undefined;
  const text = mask(fault.message).replace(/[.:]$/, '');
  if (fault.kind === 'unsupported') return unsupported(text, place);
  const isUntranslatable = fault.kind === 'untranslatable' || fault.kind === 'readsFile';
  return new UserError(isUntranslatable ? `SQLMesh cannot translate this for Trino: ${text}.` : `${text}.`, {
    code: isUntranslatable ? 'untranslatable' : 'python',
    place,
    details: fault.details.map(mask),
    fix: FIXES[fault.kind],
  });
}

/** Says which model or file cannot be used because of the error. */
export function stopping(error: UserError, file: string, model: string | null | undefined): UserError {
  const subject = model ? `the model ${model}, in ${file}` : file;
  return new UserError(error.message, {
    ...error,
    stops: file,
    details: [...error.details, `This stops ${subject}.`],
  });
}

/** Python can read any variable, and an exception may quote it. */
export function secretMask(root: string): Mask {
  return maskSecrets(
    Object.entries(loadEnvironment(root)).flatMap(([name, text = '']) =>
      isSecretName(name) && mayBeSecret(name, text) ? { text, standIn: `\${${name}}` } : [],
    ),
  );
}
