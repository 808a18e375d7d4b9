// Reads the objects of a template: those in it, those in its BundleContents, and its Secrets.
import { type BundleContent, readBundleContent } from 'clusterbus';
import { messageOf, TemplateError } from './errors.js';
import { deepFreeze } from './json.js';
import { scopesAmong } from './kinds.js';
import { inMib, LIMITS } from './limits.js';
import { checkedBytesOf, cleanManifest, inItsNamespace, itemsOf } from './manifests.js';
import type { Source, Template } from './template.js';

export type ContentOf = (name: string) => Promise<BundleContent | undefined>;

/** Runs a check, and says where in the template it failed. */
export function at<T>(where: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw new TemplateError(`${where}: ${messageOf(error)}`);
  }
}

async function itemsOfContent(name: string, where: string, contentOf: ContentOf): Promise<unknown[]> {
  const content = await contentOf(name);
  if (!content) {
    const message = `${where}: there is no BundleContent ${name}. Apply all that clusterbus pack prints`;
    throw new TemplateError(message, 'ContentMissing');
  }
  try {
    return readBundleContent(content);
  } catch (error) {
    throw new TemplateError(
      `${where}: BundleContent ${name} cannot be read, because ${messageOf(error)}. ` +
        'Delete it, and apply what clusterbus pack prints',
    );
  }
}

export async function sourcesOf({ manifests, secrets }: Template, contentOf: ContentOf): Promise<Source[]> {
  const sources: Source[] = [];
  let total = 0;
  const add = (value: unknown, origin: Omit<Source, 'object' | 'bytes'>): void => {
    const object = at(origin.where, () => cleanManifest(value));
    const bytes = at(origin.where, () => checkedBytesOf(object));
    total += bytes;
    sources.push({ ...origin, object, bytes });
    if (sources.length > LIMITS.objects || total > LIMITS.totalBytes) {
      const limit = total > LIMITS.totalBytes ? `${inMib(LIMITS.totalBytes)} of` : LIMITS.objects;
      throw new TemplateError(`the template has more than ${limit} objects. Split it into several bundles`);
    }
  };

  for (const [manifest, { object, content }] of manifests.entries()) {
    const where = `manifests[${manifest}]`;
    if (!object === !content) throw new TemplateError(`${where}: give either object or content`);
    const values = content ? await itemsOfContent(content, where, contentOf) : [object];
    for (const value of values.flatMap(itemsOf)) add(value, { where, manifest });
  }
  for (const [index, { from, namespace, name }] of secrets.entries()) {
    const secret = { namespace: 'clusterbus-system', name: from };
    add({ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace } }, { where: `secrets[${index}]`, secret });
  }

  const scopeOf = scopesAmong(sources.map(({ object }) => object));
  return sources.map((source) =>
    deepFreeze({ ...source, object: at(source.where, () => inItsNamespace(source.object, scopeOf)) }),
  );
}
