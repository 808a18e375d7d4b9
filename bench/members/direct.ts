// What a controller without a bus does: it watches the hub, and posts each new namespace to all members at once,
// over connections that it keeps. It records nothing, and a member that is away never gets what it missed.
import { readFileSync } from 'node:fs';
import { Namespace } from '../../src/api/core.js';
import { ownEndpoint } from '../../src/platform/auth/own-kubeconfig.js';
import { parseTenantKubeconfig } from '../../src/platform/auth/tenant-kubeconfig.js';
import { Kube } from '../../src/platform/kube/kube.js';
import { Transport } from '../../src/platform/kube/transport.js';

const [kubeconfig, file = ''] = process.argv.slice(2);
const hub = new Kube(ownEndpoint({ kubeconfig }));
// With this timeout, its idle connections outlast the benchmark's long rest.
const members = (JSON.parse(readFileSync(file, 'utf8')) as string[]).map(
  (text) => new Transport(parseTenantKubeconfig(text), 240_000),
);

let version = '';
for await (const { resourceVersion } of hub.pages(Namespace)) version = resourceVersion;
console.log('watching');
for await (const changes of hub.watch(Namespace, version)) {
  for (const { type, object } of changes) {
    if (type !== 'ADDED') continue;
    const { name, labels } = object.metadata;
    const body = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
    for (const member of members) member.request('POST', '/api/v1/namespaces', { body }).catch(() => undefined);
  }
}
