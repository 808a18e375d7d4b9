import { eventSubject, type EventVersion, publishEvent, readEventVersion } from '../../../bus/events.js';
import { EVENTS_STREAM } from '../../../bus/streams.js';
import { FUNCTION_LABEL } from '../../../model/owner-labels.js';
import { EVENTS, fromNameTokens, kindToken } from '../../../model/subjects.js';
import type { Summary } from '../../../model/summary.js';
import { type LoggedFailure, retryForever } from '../../../platform/async/retry.js';
import type { Resource } from '../../../platform/kube/discovery.js';
import { kindId, type KindName } from '../../../platform/kube/kind-name.js';
import type { KubeObject } from '../../../platform/kube/object.js';
import { allowBatching } from '../../../platform/nats/batching.js';
import type { Stored } from '../../../platform/nats/bus.js';
import { replay } from '../../../platform/nats/follow.js';
import { telemetry } from '../../../platform/telemetry/hooks.js';
import { digest } from '../../../platform/text/json.js';
import { type Filter, passes } from '../../../sdk/filter.js';
import type { LeaderContext } from '../leader-context.js';
import { type Announcement, announcements } from './announcements.js';
import { envelope } from './envelope.js';

const KEEP_DELETED = 7 * 86_400_000;
const MAX_IN_FLIGHT = 256;
/** A batch can take only one event of each object. So an object with more than this many waiting ends the batching. */
const MAX_WAITING = 4;

/** An object's last event. */
interface Announced {
  id: string;
  version: EventVersion;
  deleted: boolean;
  time: number;
  /** Unset until the stream has it. */
  seq?: number;
  /** The object's `added` event. Unset if the stream lost that event and kept a later one. */
  added?: { seq?: number };
}

/**
 * Publishes one kind's events. It publishes only what differs from the stream, keeps each object's events in order, and
 * retries each until it is stored.
 */
export class Announcer {
  readonly #token: string;
  readonly #last = new Map<string, Announced>();
  /** Each object's newest publish, which waits for the one before it, and how many of its events are not stored yet. */
  readonly #tails = new Map<string, { stored: Promise<void>; waiting: number }>();
  readonly #inFlight = new Set<Promise<void>>();
  readonly #lastFailure: LoggedFailure = {};
  #loaded?: Promise<void>;
  /** How the kind is served and watched now. */
  source?: { resource: Resource; whole: boolean; filters?: Filter[] };

  constructor(
    private readonly leader: LeaderContext,
    private readonly kind: KindName,
  ) {
    this.#token = kindToken(kind);
  }

  /** Learns from the stream what has been announced. */
  load(): Promise<void> {
    return (this.#loaded ??= (async () => {
      // A message that no watcher wrote may hide its subject's last event.
      if (!(await this.#read('last-of-each'))) await this.#read('first');
    })());
  }

  /** Reads the events' headers. Returns false if it met a message that no watcher wrote. */
  async #read(from: 'first' | 'last-of-each'): Promise<boolean> {
    const { bus, signal, log } = this.leader;
    let clean = true;
    this.#last.clear();
    const onMessage = (message: Stored): void => {
      const found = readEventVersion(message);
      clean &&= found !== undefined;
      if (!found) return;
      const { id, nameTokens, type, version } = found;
      const before = this.#last.get(nameTokens);
      const addedBefore = before?.version.uid === version.uid ? before.added : undefined;
      const added = type === 'added' ? { seq: message.seq } : addedBefore;
      this.#last.set(nameTokens, {
        id,
        version,
        deleted: type === 'deleted',
        time: message.time,
        seq: message.seq,
        added,
      });
    };
    const filter = `${EVENTS}.${this.#token}.>`;
    await replay(bus, { stream: EVENTS_STREAM, filter, from, headersOnly: true, signal, log, onMessage });
    return clean;
  }

  /**
   * Announces whatever has changed in an object. Returns the event's `traceparent`, if there is one and traces are on.
   */
  present(nameTokens: string, object: KubeObject, summary: Summary): string | undefined {
    const before = this.announcedVersion(nameTokens);
    const now = toEventVersion(summary);
    const addedEventLost = before?.uid === now.uid && !this.#last.get(nameTokens)?.added;
    let traceparent: string | undefined;
    for (const announcement of announcements(addedEventLost ? undefined : before, now)) {
      if (announcement.inferred) this.missing(nameTokens);
      else traceparent = this.#publish(nameTokens, announcement, object, now);
    }
    return traceparent;
  }

  /** Announces a delete that the watch has seen. It returns the same as `present`. */
  deleted(nameTokens: string, object: KubeObject, summary: Summary): string | undefined {
    return (
      this.announcedVersion(nameTokens) &&
      this.#publish(nameTokens, { type: 'deleted' }, object, toEventVersion(summary))
    );
  }

  /** Announces the delete of an object whose last state was not seen. */
  missing(nameTokens: string): void {
    const version = this.announcedVersion(nameTokens);
    if (!version) return;
    const { apiVersion, kind } = this.source?.resource ?? this.kind;
    const metadata = { ...fromNameTokens(nameTokens), uid: version.uid, resourceVersion: version.resourceVersion };
    this.#publish(nameTokens, { type: 'deleted', inferred: true }, { apiVersion, kind, metadata }, version);
  }

  /** The objects that exist as far as subscribers know. */
  *liveObjects(): Generator<[nameTokens: string, version: EventVersion]> {
    for (const [nameTokens, { deleted, version }] of this.#last) if (!deleted) yield [nameTokens, version];
  }

  /** Whether a live object's `added` event lies before this sequence, and so is no longer in the stream. */
  hasEventBefore(seq: number): boolean {
    for (const last of this.#last.values()) if (!last.deleted && (last.added?.seq ?? Infinity) < seq) return true;
    return false;
  }

  /** Waits if more than `maxInFlight` events are not stored yet, until they all are. */
  async waitForCapacity(maxInFlight = MAX_IN_FLIGHT): Promise<void> {
    if (this.#inFlight.size > maxInFlight) await Promise.all(this.#inFlight);
  }

  /** Removes the events of objects that were deleted long ago. */
  async expire(): Promise<void> {
    for (const [nameTokens, last] of this.#last) {
      if (!last.deleted || last.seq === undefined || Date.now() - last.time < KEEP_DELETED) continue;
      await this.leader.bus.purge(EVENTS_STREAM, `${EVENTS}.${this.#token}.${nameTokens}.*`, last.seq + 1);
      if (this.#last.get(nameTokens) === last) this.#last.delete(nameTokens);
    }
  }

  /** The version last announced for an object, unless that was a delete. */
  announcedVersion(nameTokens: string): EventVersion | undefined {
    const last = this.#last.get(nameTokens);
    return last?.deleted === false ? last.version : undefined;
  }

  #publish(
    nameTokens: string,
    announcement: Announcement,
    object: KubeObject,
    version: EventVersion,
  ): string | undefined {
    const { bus, log, signal, check, epoch, published } = this.leader;
    const subject = eventSubject(this.#token, nameTokens, announcement.type);
    // The id hashes the previous event's id and this change. So if the next watcher announces the same change, the
    // stream drops it as a duplicate, and no other change can have that id.
    const id = digest([this.#last.get(nameTokens)?.id ?? epoch, subject, { ...version, steadySince: null }], 32);
    const plural = this.source?.resource.plural ?? this.kind.kind.toLowerCase();
    const isWanted = this.source?.filters?.some((filter) => passes(filter, object.metadata)) ?? true;
    const whole = this.source?.whole === true && !announcement.inferred && isWanted;
    const span = telemetry.tracer?.start(`event ${kindId(this.kind)} ${announcement.type}`, {
      kind: 'producer',
      attributes: { 'cloudevents.event_id': id, 'messaging.destination.name': subject },
    });
    const traceparent = span?.traceparent;
    const body = envelope(object, announcement, { id, plural, whole, limit: bus.payloadLimit, traceparent });
    const last: Announced = { id, version, deleted: announcement.type === 'deleted', time: Date.now() };
    last.added = announcement.type === 'added' ? {} : this.#last.get(nameTokens)?.added;
    this.#last.set(nameTokens, last);

    const attempt = async (): Promise<void> => {
      check();
      last.seq = await publishEvent(bus, subject, { id, body, version });
      if (last.added && announcement.type === 'added') last.added.seq = last.seq;
      published.add(last.seq);
      span?.end();
      telemetry.meter?.count('events_total', { kind: kindId(this.kind), type: announcement.type });
      this.#lastFailure.logged = undefined;
    };
    const send = (): Promise<void> =>
      retryForever(attempt, { what: 'publish events', log, signal, lastFailure: this.#lastFailure });
    this.#enqueue(nameTokens, send);
    return traceparent;
  }

  #enqueue(nameTokens: string, send: () => Promise<void>): void {
    const known = this.#tails.get(nameTokens);
    const stored: Promise<void> = (known?.stored.then(send) ?? send())
      // The retries stop only when this watcher stops leading, and the next leader announces what is missing.
      .catch(() => undefined)
      .then(() => {
        this.#inFlight.delete(stored);
        if (--tail.waiting === 0) this.#tails.delete(nameTokens);
      });
    const tail = known ?? { stored, waiting: 0 };
    tail.stored = stored;
    if (++tail.waiting > MAX_WAITING) allowBatching(0, 0);
    this.#tails.set(nameTokens, tail);
    this.#inFlight.add(stored);
  }
}

function toEventVersion({ uid, resourceVersion, steadySince, generation, parts, labels }: Summary): EventVersion {
  return { v: 1, uid, resourceVersion, steadySince, generation, parts, child: labels?.[FUNCTION_LABEL] !== undefined };
}
