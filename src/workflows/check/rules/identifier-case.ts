import { isReserved, isSyntaxWord, keywords } from '../../../core/sql/grammar.ts';
import type { Token } from '../../../core/sql/lexer.ts';
import { outputColumns } from '../../../core/sql/projections.ts';
import { inParentheses, keyAt, type Nodes } from '../../../core/sql/token-groups.ts';
import { isName, nameOf } from '../../../core/sql/tokens.ts';
import { type Fault, replaceText, warn } from '../../../project/fault.ts';
import { readTextFile } from '../../../project/files/text-file.ts';
import { externalModelFiles } from '../../../project/models/external-models.ts';
import type { Model } from '../../../project/models/model.ts';
import { attempt } from '../../../project/problems.ts';
import type { Project } from '../../../project/project.ts';
import { parseYaml } from '../../../project/yaml/file.ts';
import { renderedQuery } from '../mentions.ts';
import { modelRule, modelText } from '../model-rule.ts';
import type { Rule } from '../rule.ts';

type Written = Pick<Token, 'text' | 'place'>;

/** Words that can name a column, and in capitals are far more likely to be SQL's own. */
const ALSO_SQL = keywords(`
  ALL ARRAY ASC AT BIGINT BOOLEAN CURRENT DATE DAY DECIMAL DEFAULT DESC DOUBLE ERROR FETCH FILTER FIRST FORMAT HOUR
  INTEGER INTERVAL JSON KEY LAST LIMIT MAP MATCH MINUTE MONTH NEXT OFFSET PARTITION PATH PATTERN QUARTER RANGE REAL
  ROW ROWS SECOND SEED TEXT TIME TIMESTAMP UUID VALUE VARCHAR VERSION VIEW WEEK WINDOW YEAR ZONE`);
/** The other properties of MODEL (...) hold prose and values, whose case matters. */
const HOLD_NAMES = keywords(
  'NAME KIND COLUMNS GRAIN GRAINS PARTITIONED_BY DEPENDS_ON PROFILES AUDITS ASSERTIONS',
);
const NAMES_SHOWN = 4;

export const identifierCase: Rule = modelRule(
  {
    name: 'identifier-case',
    finds: 'Warns of capitals in the names of tables and columns. `--fix` mends it.',
    manual: 'B1',
  },
  'Identifiers are in lower case.',
  ({ project }) => {
    const outputs = project.models.flatMap((model) => outputColumns(renderedQuery(model, project)));
    const declared = [...project.models, ...project.externalModels].flatMap(({ columns }) => columns ?? []);
    const columns = new Set([...outputs, ...declared].map(({ name }) => name));
    return [
      ...project.models.map((model) => namesInModel(model, project, columns)),
      ...externalModelFiles(project.config).map(
        (file) => attempt([], () => namesInDeclarations(project.root, file)) ?? [],
      ),
    ].flatMap((names) => faultFor(names.filter(({ text }) => text !== text.toLowerCase())));
  },
);

function namesInModel(model: Model, project: Project, columns: ReadonlySet<string | undefined>): Written[] {
  const { header, body } = modelText(model, project);
  const namesIn = (nodes: Nodes, quotesName: boolean): Token[] =>
    nodes.flatMap((node, index) => {
      // The spelling of a ROW's fields shows in JSON, so it is data.
      if (node.kind === 'group')
        return keyAt(nodes, index - 1) === 'ROW' ? [] : namesIn(node.nodes, quotesName);
      if (!isName(node) || (node.kind === 'word' && inParentheses(nodes[index + 1]))) return [];
      if (keyAt(nodes, index - 1) === '.' || keyAt(nodes, index + 1) === '.') return [node];
      if (node.kind === 'quoted') return quotesName || columns.has(nameOf(node)) ? [node] : [];
      const isSql = isReserved(node.key) || isSyntaxWord(node.key) || ALSO_SQL.has(node.text);
      return !isSql && columns.has(nameOf(node)) ? [node] : [];
    });
  const named = header.filter((item) => HOLD_NAMES.has(keyAt(item, 0)));
  return [...named.flatMap((item) => namesIn(item.slice(1), false)), ...namesIn(body, true)];
}

function namesInDeclarations(root: string, file: string): Written[] {
  return parseYaml(readTextFile(root, file), file)
    .entries()
    .flatMap(([, entry]) => [
      { text: String(entry.at('name').value), place: entry.at('name').place },
      ...entry
        .at('columns')
        .entries()
        .map(([text, { place }]) => ({ text, place })),
    ])
    .filter(({ text }) => !text.includes('{{'));
}

/** One for a whole file, since a project that comes from another engine has capitals on every line. */
function faultFor(names: readonly Written[]): Fault[] {
  if (!names[0]) return [];
  const distinct = [...new Set(names.map(({ text }) => text))];
  const more = distinct.length > NAMES_SHOWN ? ` and ${distinct.length - NAMES_SHOWN} more` : '';
  return [
    warn(
      `Trino stores names in lower case, and these are not: ${distinct.slice(0, NAMES_SHOWN).join(', ')}${more}.`,
      names[0].place,
      'Write them in lower case, so that semantic models and filters match them.',
      names.map(({ text, place }) => replaceText(place, text, text.toLowerCase())),
    ),
  ];
}
