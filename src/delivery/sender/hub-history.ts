import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { FunctionRegistration } from '../../api/registration.js';
import { guardedPatch } from '../../platform/kube/guarded-patch.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { type History, includes, lastToken, tokensOf, withStep } from '../wire/history.js';

const ANNOTATION = 'clusterbus.io/history';
const PATH = `/metadata/annotations/${ANNOTATION.replace('/', '~1')}`;

/** A member knows only the last few steps, so a much older one would look like a break in the history. */
const SHARED_FOR = 2000;

const historyOf = ({ metadata }: KubeObject): History => tokensOf(metadata.annotations?.[ANNOTATION] ?? '').join();

/** Keeps one function's `History` in an annotation of its FunctionRegistration. Concurrent runs share requests. */
export class HubHistory {
  #registration?: KubeObject;
  /** This process's last step. */
  #token?: string;
  readonly #steps = new WeakMap<object, { at: number; history: Promise<History> }>();

  constructor(
    private readonly hub: Kube,
    private readonly fn: string,
  ) {}

  /** The history as the hub has it after this call. */
  readonly read = shared(async () => historyOf(await this.#get()));

  /** Takes a step after this call, so that a backup with the step also has all that the caller has read. */
  readonly advance = shared(async () => {
    for (;;) {
      const current = this.#registration ?? (await this.#get());
      const plan = (each: KubeObject): object => this.#patchFor(each);
      this.#registration = await guardedPatch(this.hub, current, plan, { manager: 'clusterbus-history' });
      if (!this.#registration) continue;
      const history = historyOf(this.#registration);
      this.#token = lastToken(history);
      return history;
    }
  });

  /** Like `advance`, for a change to `set`. Members that get the same set at about the same time share one step. */
  advanceFor(set: object): Promise<History> {
    let step = this.#steps.get(set);
    if (!step || performance.now() > step.at + SHARED_FOR) {
      this.#steps.set(set, (step = { at: performance.now(), history: this.advance() }));
      step.history.catch(() => this.#steps.delete(set));
    }
    return step.history;
  }

  /** Whether this process has taken that step. */
  took(token: string): boolean {
    return this.#token?.slice(0, 8) === token.slice(0, 8);
  }

  #patchFor(registration: KubeObject): object {
    const { annotations, resourceVersion } = registration.metadata;
    const [stored, history] = [annotations?.[ANNOTATION], historyOf(registration)];
    const writer = this.#token && includes(history, this.#token) ? this.#token : randomBytes(4).toString('hex');
    const value = withStep(history, writer.slice(0, 8));
    if (stored === undefined) return { metadata: { resourceVersion, annotations: { [ANNOTATION]: value } } };
    return [
      { op: 'test', path: PATH, value: stored },
      { op: 'replace', path: PATH, value },
    ];
  }

  async #get(): Promise<KubeObject> {
    const found = await this.hub.get({ ...FunctionRegistration, metadata: { name: this.fn } });
    if (!found) throw new Error(`the hub has no FunctionRegistration ${this.fn}: restart the function to register it`);
    return found;
  }
}

/** Runs `action` once for all who ask until it begins, and never twice at a time. */
function shared<T>(action: () => Promise<T>): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  const begin = async (): Promise<T> => {
    await last.catch(() => undefined);
    await setImmediate();
    last = next ?? last;
    next = undefined;
    return action();
  };
  return () => (next ??= begin());
}
