// What a controller without a bus does with a FleetBundle: it reads the contents once, and posts the objects in order
// to all members at once, each over one connection that is already open. It records nothing, and checks no health.
import { readFileSync } from 'node:fs';
import { readBundleContent } from '../../src/api/bundle-content-format.js';
import { BundleContent } from '../../src/api/bundle-content.js';
import { FleetBundle } from '../../src/api/fleet-bundle.js';
import { ownEndpoint } from '../../src/platform/auth/own-kubeconfig.js';
import { parseTenantKubeconfig } from '../../src/platform/auth/tenant-kubeconfig.js';
import { Kube } from '../../src/platform/kube/kube.js';
import type { Manifest } from '../../src/platform/kube/object.js';

const [kubeconfig, file = ''] = process.argv.slice(2);
const hub = new Kube(ownEndpoint({ kubeconfig }));
const members = (JSON.parse(readFileSync(file, 'utf8')) as string[]).map(
  (text) => new Kube(parseTenantKubeconfig(text), { silence: 240_000 }),
);
await Promise.all(members.map(({ transport }) => transport.request('GET', '/readyz')));

async function objectsOf(name = ''): Promise<Manifest[]> {
  const content = await hub.get<BundleContent>({ ...BundleContent, metadata: { name } });
  if (!content) throw new Error(`the hub has no BundleContent ${name}`);
  return readBundleContent(content) as Manifest[];
}

let version = '';
for await (const { resourceVersion } of hub.pages(FleetBundle)) version = resourceVersion;
console.log('watching');
for await (const changes of hub.watch<FleetBundle>(FleetBundle, version)) {
  for (const { type, object } of changes) {
    if (type !== 'ADDED') continue;
    const objects = (await Promise.all(object.spec.template.manifests.map(({ content }) => objectsOf(content)))).flat();
    await Promise.all(
      members.map(async (member) => {
        for (const each of objects) await member.create(each);
      }),
    );
  }
}
