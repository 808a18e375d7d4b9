// Go template actions inside ordinary objects. Each is a word that YAML leaves unquoted, until `templateOf` expands it.
import { stringify } from 'yaml';

const encode = (pipeline) => Buffer.from(pipeline).toString('hex');
const decode = (hex) => Buffer.from(hex, 'hex').toString();

/** Stands for a value, or for a part of one. */
export const action = (pipeline) => `ACTION_${encode(pipeline)}_`;

/** Stands for any number of a list's items, which the pipeline gives as YAML. */
export const items = (pipeline) => `LINES_${encode(pipeline)}_`;

/** Spread into an object, it stands for any number of fields, which the pipeline gives as YAML. */
export const fields = (pipeline) => ({ [items(pipeline)]: null });

/** Whole lines of a template that count only if the condition holds. */
export const when = (condition, lines) => `{{- if ${condition} }}\n${lines}{{- end }}\n`;

/** An object as the text of a template. */
export const templateOf = (object) =>
  stringify(object, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 })
    .replaceAll('{{', '{{ "{{" }}')
    .replace(
      /^( *)(?:- )?LINES_([0-9a-f]+)_(?:: null)?$/gm,
      (_, indent, hex) => `${indent}{{- ${decode(hex)} | nindent ${indent.length} }}`,
    )
    .replace(/ACTION_([0-9a-f]+)_/g, (_, hex) => `{{ ${decode(hex)} }}`);
