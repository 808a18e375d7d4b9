import { parseAllDocuments } from 'yaml';
import { ROOT } from '../../../support/checkout.js';
import { installKnative, knativeManifests } from '../../../support/containers/knative.js';
import { IMAGE } from '../../../support/containers/product-images.js';
import { loadProduct, SYSTEM } from '../install.js';
import { patiently, podsOf } from '../workloads.js';

/** Images with the user's functions. In the second, `badge` also writes `edition: second`. */
export const [FIRST, SECOND] = [1, 2].map((tag) => `dev.local/functions:${tag}`);

/** Gives the hub Knative, and the images of clusterbus and of the user's functions. */
export async function prepareHub(lab) {
  const { engine, shell, clusters } = lab;
  const copy = `cp ${ROOT}/test/{support/badge.ts,e2e/containers/knative/nap.ts} .`;
  const buildFunctions = async () => {
    await engine.shell.sh(`cd "$(mktemp -d -p .)"; ${copy}; chmod a+r *.ts
      printf 'FROM ${IMAGE}\\nCOPY *.ts ./\\n' > Dockerfile
      docker build --tag ${FIRST} .
      sed -i 's/data: spec/data: { ...spec, edition: "second" }/' badge.ts
      docker build --tag ${SECOND} .`);
    return [FIRST, SECOND];
  };
  await shell.sh(copy);
  await Promise.all([installKnative(engine, clusters.hub, await knativeManifests()), loadProduct(lab, buildFunctions)]);
}

/** Installs or upgrades a user's function, as the guide does. `annotations` are added for Knative's autoscaler. */
export async function deploy({ shell }, file, image, annotations) {
  const printed = await shell.sh(`clusterbus manifests ${file} --knative --image ${image}`);
  const items = parseAllDocuments(printed).map((each) => each.toJSON());
  Object.assign(items.find(({ kind }) => kind === 'Service').spec.template.metadata.annotations, annotations);
  await shell.sh('kubectl apply -f -', { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
}

export const replicasOf = ({ clusters }, fn) =>
  podsOf(clusters.hub.api, SYSTEM, `serving.knative.dev/service=clusterbus-fn-${fn}`);

export const atZero = (lab, fn) => patiently(async () => expect(await replicasOf(lab, fn)).toHaveLength(0));

/** The guide's commands, for the install and for both of the user's functions. */
export async function installWithKnative(lab, napScaling) {
  await lab.shell.sh(`clusterbus manifests --crds | kubectl apply -f -
    clusterbus credentials install
    clusterbus manifests --knative --image ${IMAGE} | kubectl apply -f -
    clusterbus manifests badge.ts nap.ts --crds --check | kubectl apply -f -
    clusterbus credentials install badge.ts nap.ts`);
  await deploy(lab, 'badge.ts', FIRST);
  await deploy(lab, 'nap.ts', FIRST, napScaling);
  await lab.shell.sh(`kubectl -n ${SYSTEM} wait deployment --all --for=condition=Available --timeout=5m
    kubectl -n ${SYSTEM} wait ksvc --all --for=condition=Ready --timeout=5m`);
}
