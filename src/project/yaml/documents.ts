import { UserError } from '../../core/errors.ts';

const MAX_DOCUMENTS = 200;

/** Each is padded with the line breaks before it, so that its lines keep their numbers. */
export function documentsOf(source: string, file: string): string[] {
  const documents = source.split(/^(?=---(?:\s|$))/m);
  if (documents.length > MAX_DOCUMENTS) {
    throw new UserError(`${file} holds more than ${MAX_DOCUMENTS} documents.`, {
      code: 'limit',
      fix: 'Split it.',
      place: { file },
    });
  }
  let padding = '';
  return documents.map((document) => {
    const padded = padding + document;
    padding += document.replace(/[^\n]+/g, '');
    return padded;
  });
}
