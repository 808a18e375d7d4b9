import { messageOf } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import { digest } from '../../platform/text/json.js';
import { clip } from '../../platform/text/text.js';
import { deriveName } from '../../sdk/names.js';
import type { RunScope } from '../run/scope.js';

const ATTEMPTS = 3;

export interface EventText {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/**
 * Records an Event about the run's object, or logs the message if that fails, as it does in a namespace that is being
 * deleted. A repeat raises the first one's `count`. The Event's name is a hash of what it says, so any replica finds it.
 */
export async function recordEvent(scope: RunScope, call: RunScope['call'], text: EventText): Promise<void> {
  const { hub, log, redactor, definition, object } = scope;
  const { name, namespace, uid } = object.metadata;
  const { type, reason } = text;
  const message = clip(redactor.redact(text.message), 1000);
  const now = new Date().toISOString();
  const eventNamed = (suffix: string): Manifest => ({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: deriveName(name, suffix), namespace: namespace ?? 'default' },
    involvedObject: { apiVersion: object.apiVersion, kind: object.kind, name, namespace, uid },
    type,
    reason,
    message,
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
    source: { component: `clusterbus/${definition.name}` },
  });
  try {
    const counted = await createOrCount(scope, call, eventNamed(digest([definition.name, uid, type, reason, message])));
    if (!counted) await hub.create(eventNamed(process.hrtime.bigint().toString(16)), call);
  } catch (error) {
    call.checkLease();
    log.warn({ reason }, `${message} (no Event was recorded: ${messageOf(error)})`);
  }
}

/** Returns false if the Event exists and cannot be counted. The roles of the first release may only create Events. */
async function createOrCount({ hub }: RunScope, call: RunScope['call'], event: Manifest): Promise<boolean> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    try {
      await hub.create(event, call);
      return true;
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
    }
    try {
      const first = await hub.get<KubeObject & { count?: number }>(event, call);
      if (!first) continue;
      const { resourceVersion } = first.metadata;
      const count = (first.count ?? 1) + 1;
      await hub.patch(event, { metadata: { resourceVersion }, count, lastTimestamp: event.lastTimestamp }, call);
      return true;
    } catch (error) {
      if (hasCode(error, 403)) return false;
      // It has changed or expired since it was read.
      if (!hasCode(error, 404, 409)) throw error;
    }
  }
  return false;
}

/** Whether a write in a run's history only counted a repeat of an Event. */
export const isEventCount = ({ verb, kind, fields }: { verb: string; kind?: string; fields?: string[] }): boolean =>
  verb === 'patch' && kind === 'Event' && fields?.join() === 'count,lastTimestamp';
