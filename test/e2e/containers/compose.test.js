// Follows docs/guides/compose.md on a real Docker engine.
import { COLD, useEngine } from '../../support/containers/use-engine.js';
import { blocksOf } from '../../support/markdown.js';
import { until } from '../../support/until.js';
import { composeProject, PROJECT } from './compose-project.js';

const engine = useEngine();
const [up, tryIt] = blocksOf('docs/guides/compose.md').map(({ text }) => text);
const [variables] = /^export .*$/m.exec(tryIt);
const IMAGE = `${PROJECT}:compose`;
const LONG = 400_000;
let sh;

const onHost = (script) => sh(`${variables}\n${script}`);
const on = (member, args) => sh(`kubectl --kubeconfig .clusterbus/compose/${member}.kubeconfig ${args}`);
const patiently = (check) => until(check, { timeout: 120_000, interval: 1000 });
const inspect = async (service, format) =>
  (await sh(`docker inspect --format '${format}' $(docker compose ps --all --quiet ${service})`)).split('\n');

async function membersHave(namespaces) {
  for (const member of ['edge-1', 'edge-2']) await patiently(() => on(member, `get namespaces ${namespaces}`));
  for (const condition of ['Ready', 'Synced'])
    await onHost(`kubectl -n fleet wait memberclusters edge-1 edge-2 --for=condition=${condition} --timeout=2m`);
}

beforeAll(async () => void (sh = await composeProject(engine)), COLD);
afterAll(() => sh?.('docker compose down --volumes'), LONG);

test(
  'one command builds one image, and the fleet converges as the host sees it through the ports',
  async () => {
    await sh(up);
    expect(new Set(await inspect('', '{{.Config.Image}}'))).toEqual(new Set([IMAGE]));
    expect(await sh(tryIt)).toMatch(/edge-1 .*edge-2 .*namespace\/shop created.*FUNCTION/s);
    for (const member of ['edge-1', 'edge-2'])
      await sh(`docker compose cp ${member}:/data/host.kubeconfig .clusterbus/compose/${member}.kubeconfig`);
    await membersHave('payments search monitoring shop');
    const owner = 'kubectl -n fleet get machinepool prod-eu-workers -o jsonpath={.metadata.ownerReferences[*].name}';
    await patiently(async () => expect(await onHost(owner)).toBe('prod-eu'));
  },
  COLD,
);

test(
  "an image with a user's function in TypeScript runs it",
  async () => {
    const { text } = blocksOf('docs/guides/compose.md').find(({ language }) => language === 'dockerfile');
    await sh(
      `docker build --tag ${PROJECT}:welcome --file - examples/functions <<< '${text.replace(/\S+:0\S+/, IMAGE)}'`,
    );
    const access = `--network ${PROJECT}_default --volume ${PROJECT}_hub:/hub:ro --volume ${PROJECT}_nats:/nats:ro
      --env KUBECONFIG=/hub/kubeconfig --env NATS_URL=nats://nats:4222 --env NATS_CREDS=/nats/nats.creds`;
    const id = await sh(`docker run --detach --read-only --tmpfs /tmp ${access.replace('\n', '')} ${PROJECT}:welcome`);
    const team = () => onHost('kubectl -n fleet get configmap edge-1-welcome -o jsonpath={.data.team}');
    expect(await patiently(team).finally(() => sh(`docker rm --force ${id}`))).toBe('payments');
  },
  LONG,
);

test(
  'the health check fails for a role that runs but is not ready',
  async () => {
    const [check] = await inspect('watcher', '{{json .Config.Healthcheck.Test}}');
    const script = JSON.parse(check).at(-1).replaceAll("'", "'\\''");
    const passes = () => sh(`docker compose exec edge-2-agent bash -c '${script}' && echo yes || echo no`);
    expect(await passes()).toBe('yes');
    await sh('docker compose pause nats');
    await patiently(async () => expect(await passes()).toBe('no')).finally(() => sh('docker compose unpause nats'));
    await patiently(async () => expect(await passes()).toBe('yes'));
    // Docker calls a paused container unhealthy until its next check.
    await patiently(async () => expect(await inspect('nats', '{{.State.Health.Status}}')).toEqual(['healthy']));
  },
  LONG,
);

test(
  'a function scales',
  async () => {
    await sh('docker compose up --detach --scale fan-out=3');
    await patiently(async () => expect(await onHost('clusterbus status')).toMatch(/^fan-out +3 /m));
  },
  LONG,
);

test(
  'every service stops cleanly, and after down and up the fleet has its data and still works',
  async () => {
    await on('edge-2', 'create namespace own');
    await sh('docker compose stop');
    expect(new Set(await inspect('', '{{.State.ExitCode}}'))).toEqual(new Set(['0']));
    await sh('docker compose down; docker compose up --detach --wait');
    await onHost('kubectl create namespace later');
    await membersHave('shop later');
    expect(await on('edge-2', 'get namespace own -o name')).toBe('namespace/own');
  },
  LONG,
);
