/**
 * Lets callers share a read, but only one that begins after they asked. So each sees every change from before its
 * call, and any number of callers cause one read at a time for a key. Nothing is kept afterwards.
 */
export class FreshReads {
  /** The read that is under way, and the one that waits for it to end. */
  readonly #reads = new Map<string, { ended: Promise<unknown>; next?: Promise<unknown> }>();

  get<T>(key: string, read: () => Promise<T>): Promise<T> {
    const running = this.#reads.get(key);
    if (!running) return this.#begin(key, read);
    return (running.next ??= running.ended.then(() => this.#begin(key, read))) as Promise<T>;
  }

  #begin<T>(key: string, read: () => Promise<T>): Promise<T> {
    const result = read();
    const forget = (): void => {
      if (!this.#reads.get(key)?.next) this.#reads.delete(key);
    };
    this.#reads.set(key, { ended: result.then(forget, forget) });
    return result;
  }
}
