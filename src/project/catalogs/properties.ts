export type Properties = Readonly<Record<string, string>>;

/** Lines of a Java properties file. Trino reads it as Latin-1, so all but printable ASCII is escaped. */
export function propertyLines(properties: Properties): string[] {
  return Object.entries(properties).map(
    ([key, value]) =>
      `${escapeText(key).replace(/[ =:#!]/g, '\\$&')}=${escapeText(value).replace(/^ /, '\\ ')}`,
  );
}

function escapeText(text: string): string {
  return text
    .replaceAll('\\', '\\\\')
    .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** What Trino replaces with the value of an environment variable. */
export function variableReference(name: string): string {
  return `\${ENV:${name}}`;
}

export function referencedVariables(value: string): string[] {
  return [...value.matchAll(/\$\{ENV:([^}]+)\}/g)].map(([, name]) => name as string);
}
