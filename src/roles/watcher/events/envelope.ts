import type { HubEvent } from '../../../bus/events.js';
import { withoutBookkeeping } from '../../../model/summary.js';
import { groupOf } from '../../../platform/kube/kind-name.js';
import type { KubeObject } from '../../../platform/kube/object.js';
import { stringifyJson } from '../../../platform/text/exact-json.js';
import type { Announcement } from './announcements.js';

/**
 * Builds an event's JSON. It holds the whole object if `whole` is set and the object fits in `limit` bytes. Otherwise
 * it holds the metadata without annotations, or failing that only the object's identity.
 */
export function envelope(
  object: KubeObject,
  { type, changed }: Announcement,
  {
    id,
    plural,
    whole,
    limit,
    traceparent,
  }: { id: string; plural: string; whole: boolean; limit: number; traceparent?: string },
): string {
  const data = withoutBookkeeping(object);
  const { apiVersion, kind } = data;
  const { annotations, ...metadata } = data.metadata;
  const { name, namespace, uid, resourceVersion } = metadata;
  const group = groupOf(apiVersion);
  const event = {
    specversion: '1.0',
    id,
    source: group === '' ? `/api/${plural}` : `/apis/${group}/${plural}`,
    type: `io.clusterbus.${type}`,
    subject: namespace ? `${namespace}/${name}` : name,
    time: new Date().toISOString(),
    datacontenttype: 'application/json',
    kind,
    namespace,
    changed: changed?.join(','),
    traceparent,
  } satisfies Partial<HubEvent>;

  const fitting = (fields: object): string | undefined => {
    const body = stringifyJson(Object.assign({}, event, fields));
    return Buffer.byteLength(body) <= limit ? body : undefined;
  };
  return (
    (whole ? fitting({ data }) : undefined) ??
    fitting({ partial: true, data: { apiVersion, kind, metadata } }) ??
    JSON.stringify({
      ...event,
      partial: true,
      data: { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } },
    })
  );
}
