// Every text of a CRD enters the generated code through one of these, so that none of it can become code.
import { printable, unicodeEscape } from '../../platform/text/text.js';

const harmless = (text: string): string => printable(text).replace(/[\u2028\u2029]/g, unicodeEscape);

export const literal = (value: string | number | boolean | null): string => harmless(JSON.stringify(value));

export const propertyName = (name: string): string => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : literal(name));

/** `cluster.x-k8s.io` gives `ClusterXK8sIo`. */
export const pascalCase = (text: string): string =>
  text.replace(/(?:^|[^A-Za-z0-9]+)([A-Za-z0-9]?)/g, (_, first: string) => first.toUpperCase());

/** The lines of a documentation comment. An `@` is escaped too, since the compiler obeys some tags. */
export function comment(text: string | null | undefined): string[] {
  if (!text?.trim()) return [];
  const lines = text
    .trim()
    .split(/\r?\n/)
    .map((line) => harmless(line.replaceAll('\t', '  ').trimEnd()))
    .map((line) => line.replaceAll('*/', '*\\/').replace(/(?<!\w)@/g, '\\@'));
  return lines.length === 1
    ? [`/** ${lines.join('')} */`]
    : ['/**', ...lines.map((line) => ` * ${line}`.trimEnd()), ' */'];
}
