import { readFileSync, writeFileSync } from 'node:fs';
import ts from 'typescript';

// Only the library's two public files get declarations. Each is read alone, so nothing internal can leak in.
for (const name of ['index', 'api']) {
  const fileName = `src/workflows/library/${name}.ts`;
  const { outputText, diagnostics } = ts.transpileDeclaration(readFileSync(fileName, 'utf8'), { fileName });
  for (const { messageText } of diagnostics)
    throw new Error(`${fileName}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`);
  writeFileSync(`dist/library/${name}.d.ts`, outputText.replaceAll("'./api.ts'", "'./api.js'"));
}
