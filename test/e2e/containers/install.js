import { NATS_SERVER_VERSION } from '../../../dist/src/platform/nats/server-version.js';
import { natsImage } from '../../support/containers/base-images.js';
import { buildImage } from '../../support/containers/product-images.js';

export const SYSTEM = 'clusterbus-system';

/** Builds the working tree's image. Loads it, the bus's and those that `others()` then gives into each cluster. */
export async function loadProduct({ engine, clusters }, others) {
  const bus = `nats:${NATS_SERVER_VERSION}`;
  await engine.provide(bus, natsImage);
  const images = [await buildImage(engine), bus, ...(await others())];
  await Promise.all(Object.values(clusters).map((cluster) => cluster.load(...images)));
}
