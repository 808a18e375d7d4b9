import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.js';
import { decodeText } from '../text/decode.js';
import { didYouMean, isNear } from '../text/near-matches.js';
import { quoted, some } from '../text/phrases.js';
import { readYaml, type YamlDocument } from '../yaml/read-yaml.js';
import { booleanOf } from '../yaml/scalars.js';
import { isMapping } from '../yaml/values.js';
import { YamlError } from '../yaml/yaml-error.js';

const text = z.string('must be text').nullish();
const list = z.array(z.unknown(), 'must be a list').nullish();
const map = <T extends z.ZodRawShape>(shape: T) => z.object(shape, 'must be a map');
const required = z.string({ error: ({ input }) => (input == null ? 'is missing' : 'must be text') }).min(1, 'is empty');

const fileSchema = map({ 'current-context': text, contexts: list, clusters: list, users: list });

const ENTRIES = {
  context: map({ cluster: required, user: text, namespace: text }),
  cluster: map({
    server: required,
    'certificate-authority': text,
    'certificate-authority-data': text,
    'insecure-skip-tls-verify': z.preprocess(
      (given) => (typeof given === 'string' ? (booleanOf(given) ?? given) : given),
      z.boolean('must be true or false').nullish(),
    ),
    'tls-server-name': text,
    'proxy-url': text,
  }),
  user: map({
    token: text,
    tokenFile: text,
    username: text,
    password: text,
    as: text,
    'as-uid': text,
    'as-groups': list,
    'client-certificate': text,
    'client-certificate-data': text,
    'client-key': text,
    'client-key-data': text,
    exec: z.looseObject({ command: required }, 'must be a map').nullish(),
    'auth-provider': z.looseObject({}, 'must be a map').nullish(),
  }),
};

type Sort = keyof typeof ENTRIES;
export type Fields<S extends Sort> = z.output<(typeof ENTRIES)[S]>;

export interface Entry<S extends Sort> {
  fields: Fields<S>;
  /** The folder that its relative paths start from. */
  dir: string;
  /** Such as `FILE:LINE: user "admin"`. */
  where: string;
  /** Describes a key that is ignored, but looks like one of the `wanted` fields, misspelt or outdented. */
  strayKey: (wanted?: readonly string[]) => string | undefined;
}

type File = z.output<typeof fileSchema> & Pick<YamlDocument, 'lineOf'> & { path: string };

/**
 * The operator's kubeconfig files, merged as kubectl merges them: the first file that has a name or a setting wins.
 * An entry is checked only when it is asked for, so one that is broken and unused does no harm.
 */
export class KubeconfigFiles {
  readonly #files: File[];

  constructor(readonly paths: readonly string[]) {
    this.#files = paths.map(parseFile);
  }

  get currentContext(): string | undefined {
    return this.#files.find((file) => file['current-context'])?.['current-context'] ?? undefined;
  }

  names(sort: Sort): string[] {
    return [...new Set(this.#all(sort).map(({ name }) => name))];
  }

  /** `remedy` goes into the error if there is no such entry. */
  entry<S extends Sort>(sort: S, name: string, remedy: string): Entry<S> {
    const [found, ...others] = this.#all(sort).filter((each) => each.name === name);
    if (!found) {
      const names = this.names(sort);
      const offered = didYouMean(name, names) || ` (it has ${some(names, 10) || 'none'})`;
      throw new UsageError(`${this.paths.join(', ')} has no ${sort} ${quoted(name)}${remedy}${offered}`);
    }
    const { file, index, item } = found;
    const at = (...path: PropertyKey[]): string =>
      `${file.path}:${file.lineOf([`${sort}s`, index, ...path])}: ${sort} ${quoted(name)}`;
    if (others.some((other) => other.file === file && !isDeepStrictEqual(other.item, item)))
      throw new UsageError(`${at()} is in the file twice: remove or rename one`);

    const given = item[sort] ?? {};
    const known = Object.keys(ENTRIES[sort].shape);
    const strayKey = (wanted: readonly string[] = known): string | undefined => {
      const outdented = Object.keys(item).find((key) => wanted.includes(key) && key !== sort);
      if (outdented) return `has ${outdented} beside "${sort}:": indent it`;
      for (const [fields, names] of [[item, [sort]] as const, [given, wanted] as const]) {
        const keys = Object.keys(fields).filter((key) => ![...known, sort, 'name'].includes(key));
        const misspelt = keys.find((key) => names.some((each) => isNear(key, each)));
        if (misspelt) return `has no field ${quoted(misspelt)}${didYouMean(misspelt, names)}`;
      }
      return undefined;
    };
    const { data, error } = ENTRIES[sort].safeParse(given);
    if (data) return { fields: data as Fields<S>, dir: dirname(file.path), where: at(), strayKey };
    const { path = [], message = '' } = error.issues[0] ?? {};
    const stray = isMapping(given) ? strayKey(path.slice(0, 1).map(String)) : undefined;
    throw new UsageError(stray ? `${at()} ${stray}` : `${at(sort, ...path)}: ${path.join('.') || sort} ${message}`);
  }

  #all(sort: Sort): { file: File; index: number; name: string; item: Record<string, unknown> }[] {
    return this.#files.flatMap((file) =>
      (file[`${sort}s`] ?? []).flatMap((item, index) =>
        isMapping(item) && typeof item.name === 'string' ? { file, index, name: item.name, item } : [],
      ),
    );
  }
}

function parseFile(path: string): File {
  let document: YamlDocument | undefined;
  try {
    // kubectl reads only the first document, and takes the later of two equal keys.
    [document] = readYaml(readCredentials(path), { asText: true, lastKeyWins: true, lossy: true });
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw new UsageError(`${path} is not valid YAML at line ${error.line}: ${error.message}`);
  }
  const { value = {}, lineOf = () => 1 } = document ?? {};
  const { data, error } = fileSchema.safeParse(value);
  if (data) return { ...data, path, lineOf };
  const { path: field = [], message = '' } = error.issues[0] ?? {};
  throw new UsageError(`${path}:${lineOf(field)} is not a kubeconfig: ${field.join('.') || 'it'} ${message}`);
}

/** The text of a kubeconfig, or of a file that it names. */
export function readCredentials(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === 'EISDIR' ? `${path} is a folder` : messageOf(error);
    throw new UsageError(`cannot read the credentials: ${cause}`);
  }
}
