// Knative Serving on a `Cluster`. Its programs are built from source, and Traefik is its ingress.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { succeed, userEnv } from '../checkout.js';
import { tool } from '../tools.js';
import { programImage } from './base-images.js';
import { cached } from './cache.js';

/** One release has both numbers. */
const [MODULE_VERSION, RELEASE] = ['v0.48.2', 'knative-v1.21.2'];
const PROGRAMS = ['activator', 'autoscaler', 'controller', 'queue', 'webhook'];
const NAMESPACE = 'knative-serving';

/** How the source tree and the release name a program's image. */
const PUBLISHED_IMAGE = /\S+\/knative\.dev\/serving\/cmd\/(\w+)\S*/g;
const imageOf = (program) => `dev.local/knative-${program}:${MODULE_VERSION}`;

/** A folder with Knative's programs. The first call takes seven minutes of a processor. */
export const knativePrograms = () =>
  cached(`knative-${MODULE_VERSION}`, (folder) => {
    const packages = PROGRAMS.map((name) => `knative.dev/serving/cmd/${name}@${MODULE_VERSION}`);
    const env = { ...userEnv(), CGO_ENABLED: '0', GOBIN: folder };
    return succeed(folder, ['go', 'install', '-ldflags=-s -w', ...packages], env);
  });

async function manifest(file) {
  const folder = process.env.CLUSTERBUS_TEST_ADDONS;
  if (folder) return readFile(join(folder, 'knative-serving', file), 'utf8');
  const url = `https://github.com/knative/serving/releases/download/${RELEASE}/${file}`;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(60_000) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return await response.text();
  } catch (cause) {
    throw new Error(`Cannot download ${url}. Set CLUSTERBUS_TEST_ADDONS: see CONTRIBUTING.md.`, { cause });
  }
}

/** Knative's CRDs and its other objects. */
export async function knativeManifests() {
  const [crds, core] = await Promise.all(['serving-crds.yaml', 'serving-core.yaml'].map(manifest));
  const documents = parseAllDocuments(core.replace(PUBLISHED_IMAGE, (_, program) => imageOf(program)));
  const objects = documents.map((each) => each.toJSON()).filter((each) => each && !/^Custom/.test(each.kind));
  // The node has too few processors for what Knative reserves, or to answer every probe within a second.
  for (const { spec } of objects.filter(({ kind }) => kind === 'Deployment')) {
    const [container] = spec.template.spec.containers;
    container.resources = { requests: { cpu: '50m' } };
    for (const probe of [container.readinessProbe, container.livenessProbe]) probe.timeoutSeconds = 20;
  }
  const network = objects.find(({ metadata }) => metadata.name === 'config-network');
  network.data = { 'ingress-class': 'traefik.ingress.networking.knative.dev' };
  return { crds, objects };
}

/** Loads the images that `knativeManifests` names into each cluster. */
export async function loadKnative(engine, clusters) {
  const folder = await knativePrograms();
  for (const name of PROGRAMS) {
    const { script, changes } = programImage(join(folder, name), `/${name}`);
    await engine.provide(imageOf(name), () => ({ script, changes: [...changes, 'USER 65532'] }));
  }
  await Promise.all(clusters.map((cluster) => cluster.load(...PROGRAMS.map(imageOf))));
}

/** Installs what `knativeManifests` gave, and waits until Knative accepts Services. */
export async function installKnative(engine, cluster, { crds, objects }) {
  await loadKnative(engine, [cluster]);
  const { host } = cluster;
  await host.sh('kubectl apply --server-side -f -; kubectl wait crd --all --for=condition=Established', {
    input: crds,
  });
  await host.sh('kubectl create -f -', { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }) });
  await startIngress(cluster);
  await host.sh(`kubectl -n ${NAMESPACE} wait deployment --all --for=condition=Available --timeout=5m`);
}

/** Runs Traefik as a process on the first node, behind a Service. */
async function startIngress({ api, host }) {
  const [name, port] = ['ingress', 8081];
  await api.post(`/api/v1/namespaces/${NAMESPACE}/services`, { metadata: { name }, spec: { ports: [{ port: 80 }] } });
  await api.post(`/apis/discovery.k8s.io/v1/namespaces/${NAMESPACE}/endpointslices`, {
    metadata: { name, labels: { 'kubernetes.io/service-name': name } },
    addressType: 'IPv4',
    endpoints: [{ addresses: [host.address] }],
    ports: [{ name: '', port }],
  });
  host.install({ traefik: await tool('traefik') });
  host.daemon('traefik', [
    '--global.checknewversion=false',
    '--global.sendanonymoususage=false',
    `--entrypoints.private.address=${host.address}:${port}`,
    '--experimental.knative',
    '--providers.knative.privateentrypoints=private',
    `--providers.knative.privateservice.name=${name}`,
    `--providers.knative.privateservice.namespace=${NAMESPACE}`,
  ]);
}
