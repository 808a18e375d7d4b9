import { context, type OnEndResult, type PluginBuild } from 'esbuild';
import { EventEmitter, on } from 'node:events';
import { aborted } from '../platform/async/signals.js';

/**
 * A file, each time that its code or that of a local file which it imports has changed. The first item for each file is
 * `undefined`, in case the file was saved before the watch began.
 */
export type Saves = AsyncIterable<[file: string | undefined]>;

/** Resolves once every later save is sure to be noticed. Saves wait until they are read, and end with the signal. */
export async function watchSaves(files: readonly string[], signal: AbortSignal): Promise<Saves> {
  const events = new EventEmitter();
  const saves = on(events, 'save', { close: ['end'] }) as Saves;
  const watch = async (file: string): Promise<void> => {
    let last: string | undefined;
    let markRead: () => void;
    const firstRead = new Promise<void>((resolve) => (markRead = resolve));
    const setup = (build: PluginBuild): void =>
      build.onEnd(({ errors, outputFiles = [] }): OnEndResult | undefined => {
        const code = JSON.stringify([errors.map(({ text, location }) => [text, location]), outputFiles[0]?.hash]);
        if (code !== last) events.emit('save', last && file);
        last = code;
        markRead();
        return undefined;
      });
    const watcher = await context({
      entryPoints: [file],
      bundle: true,
      write: false,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      logLevel: 'silent',
      plugins: [{ name: 'reload', setup }],
    });
    await watcher.watch();
    const ended = aborted(signal).then(() => watcher.dispose());
    await Promise.race([firstRead, ended]);
  };
  void aborted(signal).then(() => events.emit('end'));
  await Promise.all(files.map(watch));
  return saves;
}
