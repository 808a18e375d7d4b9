import type { Bus } from '../../platform/nats/bus.js';
import { writeBody } from '../wire/bodies.js';
import type { StoredBody } from './chunks.js';

/** A body that is sent again after this long is stored again, in case it has been evicted. */
const STORE_AGAIN = 60_000;

/** The bodies that this process has stored lately, by digest, the oldest first. */
const recent = new Map<string, { stored: Promise<void>; at: number }>();

/**
 * Makes sure that the bus has a body, with one write for all the members that get it. `within` is how many milliseconds
 * ago it may have been stored. Make it short if a member may have found the body missing.
 */
export function storeBody(bus: Bus, { reference, body }: StoredBody, within = STORE_AGAIN): Promise<void> {
  const { digest } = reference;
  const now = performance.now();
  const known = recent.get(digest);
  if (known && now - known.at < within) return known.stored;
  const stored = writeBody(bus, reference, body);
  stored.catch(() => recent.delete(digest));
  recent.delete(digest);
  recent.set(digest, { stored, at: now });
  for (const [oldest, { at }] of recent) {
    if (now - at < STORE_AGAIN) break;
    recent.delete(oldest);
  }
  return stored;
}
