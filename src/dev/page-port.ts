import { join } from 'node:path';
import { layoutOf } from './folder/layout.js';
import { freePort, Ports } from './servers/ports.js';

const PAGE = 'the page';

interface PagePortOptions {
  /** The port that the user asked for. With 0, any free one. */
  given?: number;
  /** The port to try at a folder's first start. */
  usual: number;
  say: (message: string) => void;
}

/**
 * Serves a stack's page on the port that it had last time, so that an open tab finds it again. `serve` listens on the
 * first of its ports that is free, and returns the page's URL.
 */
export async function onPagePort(
  dir: string,
  { given, usual, say }: PagePortOptions,
  serve: (ports: number[]) => Promise<string>,
): Promise<string> {
  const ports = await Ports.open(join(layoutOf(dir).hub, 'page-port.json'), say);
  const last = ports.known(PAGE);
  const spare = [await freePort(), 0];
  const url = await serve(given === undefined ? [last ?? usual, ...spare] : given === 0 ? spare : [given]);
  // A URL leaves out its scheme's default port.
  const port = Number(new URL(url).port || 80);
  await (given === undefined ? ports.moved(PAGE, port) : ports.set(PAGE, port));
  return url;
}
