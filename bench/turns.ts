interface Turn {
  work: () => Promise<unknown>;
  /** Called when all the sides have had their turns. */
  end: () => void;
}

/**
 * Has trials that run at the same time do their timed work one after another. A machine's speed drifts over minutes, so
 * only times that were taken seconds apart can be compared.
 */
export class Turns {
  readonly #sides: Set<string>;
  readonly #waiting = new Map<string, Turn>();

  /** The sides, in the order in which they go. */
  constructor(sides: readonly string[]) {
    this.#sides = new Set(sides);
  }

  /** Waits until every side has work, and returns this side's result once they have all done theirs. */
  take<T>(side: string, work: () => Promise<T>): Promise<T> {
    return new Promise<T>((resolve) => {
      let result: Promise<T>;
      this.#waiting.set(side, { work: () => (result = work()), end: () => resolve(result) });
      void this.#goIfAllWait();
    });
  }

  /** The others no longer wait for this side. */
  leave(side: string): void {
    this.#sides.delete(side);
    void this.#goIfAllWait();
  }

  async #goIfAllWait(): Promise<void> {
    if (this.#waiting.size < this.#sides.size) return;
    const turns = [...this.#sides].flatMap((side) => this.#waiting.get(side) ?? []);
    this.#waiting.clear();
    for (const { work } of turns) await work().catch(() => undefined);
    for (const { end } of turns) end();
  }
}
