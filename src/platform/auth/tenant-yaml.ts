import { readYaml } from '../yaml/read-yaml.js';
import { YamlError } from '../yaml/yaml-error.js';

// Parsing blocks the process for all tenants, so the input's size is limited. 500 contexts fit in these limits.
const LONGEST = 2 ** 20;
const LIMITS = { tokens: 100_000, aliases: 100 };

/**
 * `ctx.connect` takes text, which a function gets by decoding a Secret as UTF-8. If the Secret was made from a UTF-16
 * file, that gives two bad characters, and then ASCII between NULs.
 */
const withoutUtf16 = (source: string | Uint8Array): string | Uint8Array =>
  typeof source === 'string' && source.startsWith('\uFFFD\uFFFD') ? source.slice(2).replaceAll('\0', '') : source;

/** Reads one YAML or JSON document that is not trusted, with its scalars as text. A `fault` never quotes it. */
export function readTenantYaml(source: string | Uint8Array): { value: unknown } | { fault: string } {
  if (source.length > LONGEST) return { fault: 'is over 1 MiB' };
  try {
    const [document, another] = readYaml(withoutUtf16(source), { asText: true, lossy: true, limits: LIMITS });
    if (another) return { fault: `has a second YAML document (line ${another.lineOf()})` };
    return document ?? { fault: 'is empty' };
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    return { fault: `is not YAML or JSON (line ${error.line}: ${error.message})` };
  }
}
