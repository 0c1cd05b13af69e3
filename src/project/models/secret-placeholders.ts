import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { escapeRegExp, isSwitchOrCount, type Mask } from '../../core/mask.ts';
import type { Config } from '../config/config.ts';
import { maskFor, sqlSettings, type WrittenForm, writtenForms } from '../secrets.ts';
import { isMacro } from './header/value.ts';
import type { ModelHeader } from './header.ts';
import type { Grant, Model } from './model.ts';

// State stores a model as it is read. So where its properties took a value from the environment, which may be
// a secret, they hold a placeholder instead: the variable's name and a digest of the value, which gets a salt on its way
// to state.

const PLACEHOLDER = /\$\{([^{}]+):([0-9a-f]{12})(?:@(\w+))?\}/g;

export function withPlaceholders(model: Model, { settings, layers }: ModelHeader): Model {
  // A placeholder replaces every occurrence, and a small number occurs by chance.
  const forms = writtenForms(settings).filter(({ text }) => !isSwitchOrCount(text));
  const placeholders = new Map(forms.map((form) => [form.text, placeholderOf(form)]));
  if (placeholders.size === 0) return model;
  const values = [...placeholders.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp);
  const hide = (text: string): string =>
    text.replace(new RegExp(values.join('|'), 'g'), (value) => placeholders.get(value) ?? '');
  const isSecret = ({ grantee }: Grant): boolean =>
    forms.some(({ text }) => grantee.includes(text.toLowerCase().replace(/^(role|user)\s+/, '')));
  if (model.grants?.list.some(isSecret)) {
    throw new UserError(
      'Grantees are kept in state, to be revoked later, so they cannot come from the environment.',
      {
        code: 'model',
        place: model.place,
        fix: "Write the name in the model, or under each gateway's variables.",
      },
    );
  }
  // What only describes a model is shown to people and written into comments, so it is masked for good.
  const mask = (key: string): Mask => {
    const [inherited, own] = layers.map((layer) => layer.get(key));
    const isComputed = own ? own.tokens.some((token) => isMacro(token) || token.generated) : inherited;
    return maskFor(isComputed ? settings : []);
  };
  return {
    ...withProperties(model, hide),
    stamp: model.stamp && hide(model.stamp),
    description: model.description && mask('description')(model.description),
    columnDescriptions: mapValues(model.columnDescriptions, mask('column_descriptions')),
    owner: model.owner && mask('owner')(model.owner),
    tags: model.tags.map(mask('tags')),
  };
}

/** The model with its table and session properties as Trino needs them. Never store or print it. */
export function withSecrets(model: Model, config: Config): Model {
  const open = (placeholder: string, variable: string, _digest: string, salt?: string): string => {
    const form = writtenForms(sqlSettings(config)).find(
      (each) => (salt ? saltPlaceholders(placeholderOf(each), salt) : placeholderOf(each)) === placeholder,
    );
    if (form) return form.text;
    throw new UserError(
      `A property of ${model.key} uses ${variable}, which has changed since the last plan.`,
      {
        code: 'model',
        place: model.place,
        fix: 'Run `ldk plan` to apply the new value, or set the old one again.',
      },
    );
  };
  return withProperties(model, (text) => text.replace(PLACEHOLDER, open));
}

export function saltPlaceholders(text: string, salt: string): string {
  return text.replace(PLACEHOLDER, (placeholder, variable: string, plain: string, hasSalt?: string) =>
    hasSalt ? placeholder : `\${${variable}:${digest([salt, plain]).slice(0, 12)}@${salt}}`,
  );
}

function placeholderOf({ variable, text }: WrittenForm): string {
  return `\${${variable.replace(/[{}]/g, '')}:${digest(text).slice(0, 12)}}`;
}

function withProperties(model: Model, change: (text: string) => string): Model {
  return {
    ...model,
    physicalProperties: mapValues(model.physicalProperties, change),
    sessionProperties: mapValues(model.sessionProperties, change),
  };
}

function mapValues(
  texts: Readonly<Record<string, string>>,
  change: (text: string) => string,
): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, change(text)]));
}
