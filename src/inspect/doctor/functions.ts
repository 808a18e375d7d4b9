import type { FunctionRegistration } from '../../api/registration.js';
import { READ_RECORDS_TIMEOUT } from '../../bus/backlog.js';
import { callReplicas } from '../../bus/replicas.js';
import type { Bus } from '../../platform/nats/bus.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { builtInNames } from '../../runtime/loading/load.js';
import {
  availabilityFrom,
  type FunctionStatus,
  hasValidName,
  suspectsAmong,
  UNRESPONSIVE,
  withBacklogs,
} from '../status/functions.js';
import { explainCommand, failed, failedBy, type Finding, orElse, warning } from './finding.js';

/** Checks that each registered function has replicas, is followed by the watcher, and is not failing. */
export async function checkFunctions(bus: Bus, all: FunctionRegistration[]): Promise<Finding[]> {
  if (all.length === 0) return [failed('none is registered', 'start "clusterbus worker"')];
  const called = await Promise.all(
    all.filter(hasValidName).map(async (registration) => {
      const answers = await callReplicas(bus, registration.metadata.name);
      return { ...availabilityFrom(registration, answers), registration, versions: answers.versions };
    }),
  );
  const functions = await withBacklogs(bus, called, AbortSignal.timeout(READ_RECORDS_TIMEOUT));
  return functions.flatMap((each) => checkFunction(each, suspectsAmong(functions)));
}

function checkFunction(
  found: FunctionStatus & { registration: FunctionRegistration; versions: string[] },
  suspects: string,
): Finding[] {
  const { name, registration, versions, queued, failing, refused, held, unresponsive } = found;
  const { spec, status } = registration;
  const falseCondition = (type: string) =>
    status?.conditions?.find((each) => each.type === type && each.status === 'False');
  const stalled = falseCondition('Watching');
  const unreachable = falseCondition('Reachable');
  const findings: Finding[] = [];

  if (spec.paused) findings.push(warning(`${name} is paused`, `clusterbus resume ${name}`));
  if (held[0]) {
    const where = counted(new Set(held.map(({ member }) => member)).size, 'member');
    findings.push(warning(`deletions of ${name} are held on ${where}, such as ${held[0].member}`, held[0].command));
  }
  if (unresponsive) {
    const fix = 'restart the worker, and take long synchronous work out of its functions';
    findings.push(failed(`${name}: ${UNRESPONSIVE}. ${suspects}`, fix));
  } else if (versions.length === 0 && spec.url === undefined) {
    const fix = `start a worker with it, unless an autoscaler does, or retire it with "clusterbus remove ${name}"`;
    findings.push((queued > 0 ? failed : warning)(`no worker runs ${name}, which has ${queued} queued`, fix));
  }
  if (versions.some((version) => !version.startsWith(spec.version) && !version.endsWith('idle'))) {
    const fix = 'this passes during a rollout; if it stays, give all its replicas the same code and settings';
    findings.push(warning(`${name} has replicas whose code is not the registered one`, fix));
  }
  if (unreachable) {
    const fix = `repair its service, or correct the --url of serve, or retire it with "clusterbus remove ${name}"`;
    findings.push(failed(`${name}: ${unreachable.message}`, fix));
  }
  // A built-in function may be on another project's kind, which need not be installed.
  const kindNotServed = stalled?.reason === 'KindNotServed';
  if (stalled?.reason === 'BusRefused') {
    findings.push(failedBy(`${name}: ${stalled.message}`, "read the watcher's log"));
  } else if (stalled?.reason === 'InvalidFilter') {
    findings.push(failed(`${name}: ${stalled.message}`, 'correct its filter, and deploy it again'));
  } else if (stalled && !kindNotServed) {
    const fix = `apply the output of "clusterbus manifests" for it again, or retire it with "clusterbus remove ${name}"`;
    findings.push(failed(`${name}: ${stalled.message}`, fix));
  } else if (stalled && !builtInNames().includes(name)) {
    findings.push(
      warning(
        `${name}: ${stalled.message}`,
        'install the CRD; "clusterbus manifests FILE --crds --check" prints those of your own kinds',
      ),
    );
  }
  if (failing[0]) {
    const { message, mapped, batch } = failing[0];
    let fix = batch ? `read the log of the worker that runs ${name}` : explainCommand(spec.on, failing[0]);
    // The object of a failed `map` is not of the function's own kind.
    if (mapped) fix = 'correct its map; "clusterbus status --failing" lists the objects';
    findings.push(
      warning(
        `${name} fails on ${failing.length} of its objects, such as ${formatName(failing[0])}: ${clip(message, 200)}`,
        fix,
      ),
    );
  }
  if (refused[0]) {
    const message = `${name} has ${counted(refused.length, 'refused send')}, such as: ${clip(refused[0].message, 300)}`;
    findings.push(warning(message, explainCommand(spec.on, refused[0])));
  }
  const replicas = counted(versions.length, 'replica');
  const note = kindNotServed ? `, and waits for the hub to serve ${stalled.message.replace(/:.*/s, '')}` : '';
  return orElse(findings, `${name} has ${replicas}${spec.url === undefined ? '' : ' behind its URL'}${note}`);
}
