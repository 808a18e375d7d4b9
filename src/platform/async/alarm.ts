/** A wait that others can bring forward. Times are those of `performance.now()`. */
export class Alarm {
  #due = Infinity;
  #timer?: NodeJS.Timeout;
  #ring?: () => void;

  /** It rings at once when the signal aborts. */
  constructor(private readonly signal: AbortSignal) {}

  /** Makes it ring at this time, unless it is due sooner. This also counts if nobody waits yet. */
  ringBy(time: number): void {
    if (time >= this.#due) return;
    this.#due = time;
    this.#schedule();
  }

  clear(): void {
    this.#due = Infinity;
  }

  /** Call `ringBy` first. */
  rung(): Promise<void> {
    return new Promise((resolve) => {
      const ring = (): void => {
        clearTimeout(this.#timer);
        this.signal.removeEventListener('abort', ring);
        this.#ring = undefined;
        resolve();
      };
      this.#ring = ring;
      this.signal.addEventListener('abort', ring);
      if (this.signal.aborted) ring();
      else this.#schedule();
    });
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#ring) this.#timer = setTimeout(this.#ring, Math.max(0, Math.ceil(this.#due - performance.now())));
  }
}
