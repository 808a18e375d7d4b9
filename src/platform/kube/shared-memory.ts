/** Memory that one answer or list takes up. */
export interface Claim {
  readonly owner: object;
  bytes: number;
  /** Must free the memory. `owned` is what all of the owner's claims came to. */
  revoked(owned: number): void;
}

/** Memory that many owners draw on. When it runs out, the owner that has most loses all, so no other one pays. */
export class SharedMemory {
  readonly #claims = new Set<Claim>();
  #used = 0;

  constructor(readonly capacity: number) {}

  /** This may revoke the claim itself. */
  grow(claim: Claim, bytes: number): void {
    this.#claims.add(claim);
    claim.bytes += bytes;
    this.#used += bytes;
    while (this.#used > this.capacity) this.#revokeLargest();
  }

  release(claim: Claim): void {
    if (this.#claims.delete(claim)) this.#used -= claim.bytes;
    claim.bytes = 0;
  }

  #revokeLargest(): void {
    const owned = new Map<object, number>();
    for (const { owner, bytes } of this.#claims) owned.set(owner, (owned.get(owner) ?? 0) + bytes);
    const [largest, bytes] = [...owned].reduce((a, b) => (b[1] > a[1] ? b : a));
    const lost = [...this.#claims].filter(({ owner }) => owner === largest);
    for (const claim of lost) this.release(claim);
    for (const claim of lost) claim.revoked(bytes);
  }
}
