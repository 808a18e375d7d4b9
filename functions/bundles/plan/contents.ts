// What `clusterbus explain` asks: which objects a template has, and which of them a member gets.
import { BundleContent, type Manifest, type MemberCluster } from 'clusterbus';
import type { HubReader } from '../member/catalog.js';
import { loadTemplate, render, RenderError, type Template, TemplateError } from '../render/index.js';
import { impliedNamespaces } from '../render/namespaces.js';

interface Contents {
  objects: Manifest[];
  objectsFor(cluster: MemberCluster): readonly { object: Manifest }[] | string;
}

export async function contentsOf(hub: HubReader, template: Template): Promise<Contents | undefined> {
  const loaded = await loadTemplate(template, (name) => hub.get(BundleContent, name)).catch((error: unknown) => {
    if (!(error instanceof TemplateError)) throw error;
  });
  if (!loaded) return undefined;
  const written = loaded.sources.map(({ object }) => ({ object, stage: 0, rules: { health: {} } }));
  return {
    objects: [...impliedNamespaces(written), ...written].map(({ object }) => object),
    objectsFor(cluster) {
      try {
        return render(loaded, cluster).objects;
      } catch (error) {
        if (error instanceof RenderError) return error.message;
        throw error;
      }
    },
  };
}
