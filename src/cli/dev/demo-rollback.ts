// `clusterbus demo-rollback`: gives the demo's bundle a bad revision, and shows what clusterbus does about it.
import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { MemberCluster } from '../../api/member-cluster.js';
import { layoutOf } from '../../dev/folder/layout.js';
import { shellWord } from '../../dev/stack.js';
import { followRollout } from '../../inspect/bundles/follow.js';
import { COMMAND_TIMEOUTS } from '../../inspect/open-hub.js';
import { isRollingBack } from '../../model/rollout-progress.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { Kube } from '../../platform/kube/kube.js';
import { readSettings } from '../../platform/process/settings.js';
import { formatName } from '../../platform/text/phrases.js';
import { print, printLine } from '../print/output.js';
import { table } from '../print/table.js';
import { showToEnd } from '../rollout/status.js';
import { ownCommand } from './next-steps.js';

/** These are in examples/demo/bundle.yaml. */
const NAME = 'log-agent';
const LEVEL = '/spec/template/manifests/0/object/data/level';
const TIMEOUT = 60_000;

export async function demoRollback({ dir }: { dir: string }): Promise<void> {
  const start = `start "${ownCommand()} dev --demo --dir ${shellWord(dir)}"`;
  const { env, kubeconfig, creds } = layoutOf(dir);
  if (!existsSync(env)) throw new Error(`no demo runs in ${dir}: ${start}, or give its folder with --dir`);
  // It takes the demo's variables and never the user's, so it cannot reach a real fleet.
  const settings = readSettings({ ...parseEnv(readFileSync(env, 'utf8')), KUBECONFIG: kubeconfig, NATS_CREDS: creds });
  const hub = new Kube(ownEndpoint(settings), COMMAND_TIMEOUTS);
  const { apiVersion, kind } = FleetBundle;
  const before = await hub.get<FleetBundle>({ apiVersion, kind, metadata: { name: NAME } });
  if (!before) throw new Error(`the stack in ${dir} lacks the demo's bundle: stop it, and ${start}`);
  if (before.spec.rollout.paused) throw new Error(`${NAME} is paused: run "${ownCommand()} rollout resume ${NAME}"`);
  if (!before.status?.stableRevision)
    throw new Error(`${NAME} has no stable revision to go back to yet: wait until the demo has converged`);

  // The generation makes each value new, and so each call a new revision.
  const level = `loud-${before.metadata.generation}`;
  const patch = [{ op: 'replace', path: LEVEL, value: level }];
  const bundle = await hub.patch<FleetBundle>(before, patch, { manager: 'clusterbus-dev' }).catch((error: unknown) => {
    throw hasCode(error, 422)
      ? new Error(`${NAME} has been edited, and has no level to change: stop the demo, and ${start}`)
      : error;
  });
  print(
    [
      `The FleetBundle ${NAME} now sets the level "${level}" in its ConfigMap, which is a mistake.`,
      "The demo's members run no pods, so the bundle's rule `failed` is what judges the level on each of them.",
      '',
    ].join('\n'),
  );
  const { progress, warning } = await showToEnd(
    followRollout({ hub, settings }, bundle, AbortSignal.timeout(TIMEOUT)),
    {},
  );
  const { revision, stableRevision, members, healthy } = progress.status ?? {};
  if (progress.reason !== 'RolledBack' || isRollingBack(progress) || !healthy || progress.status?.failed)
    throw new Error(`${NAME} was not rolled back as it should be. ${warning ?? progress.message}`);

  const rows = (await hub.list<MemberCluster>(MemberCluster)).flatMap(({ metadata, status }) => {
    const entry = status?.bundles?.find(({ uid }) => uid === bundle.metadata.uid);
    if (!entry) return [];
    const wasTouched = Date.parse(entry.since ?? '') >= Date.parse(progress.status?.history?.at(-1)?.startedAt ?? '');
    return [
      [formatName(metadata), entry.revision ?? '-', entry.phase, wasTouched ? 'changed and changed back' : 'untouched'],
    ];
  });
  process.stdout.write(`\n${table([['MEMBER', 'REVISION', 'PHASE', 'IN THIS ROLLOUT'], ...rows])}\n`);
  printLine(
    `Revision ${revision} was stopped, and ${healthy} of ${members} members are healthy at revision ${stableRevision}.`,
  );
  printLine(
    `The bundle reads as failing until its template is fixed, or until "${ownCommand()} rollout undo ${NAME}".`,
  );
}
