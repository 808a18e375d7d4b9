import { decodeResult, succeeded } from '../../src/delivery/wire/task-encoding.js';
import { resultSubject } from '../../src/delivery/wire/tasks.js';
import { RESULTS } from '../../src/model/subjects.js';
import { Bus } from '../../src/platform/nats/bus.js';
import { readSettings } from '../../src/platform/process/settings.js';
import type { Rig } from '../rig.js';
import { MEMBERS_NAMESPACE } from './fan-out.js';

/** The members' answers, as a plain subscriber hears them. They are decoded when asked for, outside the timed part. */
export class Answers {
  /** By subject. */
  readonly #heard = new Map<string, Uint8Array[]>();

  static async listen(rig: Rig): Promise<Answers> {
    const bus = await Bus.connect(readSettings(rig.env), 'bench');
    rig.defer(() => bus.close());
    const answers = new Answers();
    const heard = answers.#heard;
    bus.nats.subscribe(`${RESULTS}.>`, {
      callback: (error, { subject, data }) => {
        if (!error) heard.set(subject, [...(heard.get(subject) ?? []), data]);
      },
    });
    await bus.nats.flush();
    return answers;
  }

  forget(): void {
    this.#heard.clear();
  }

  /** How many objects a member has answered with success. */
  confirmedBy(name: string): number {
    const answers = this.#heard.get(resultSubject({ namespace: MEMBERS_NAMESPACE, name })) ?? [];
    return answers.flatMap((data) => decodeResult(data)?.items ?? []).filter(succeeded).length;
  }
}
