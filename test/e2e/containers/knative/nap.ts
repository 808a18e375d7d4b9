import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineFunction, defineKind, requeue } from 'clusterbus';
import { z } from 'zod';

const Nap = defineKind({
  apiVersion: 'example.com/v1',
  kind: 'Nap',
  spec: z.object({ seconds: z.number(), repeat: z.boolean().optional() }),
});

/** A user's function whose runs take as long as the object says. Each start leaves an Event that names the pod. */
export default defineFunction({
  name: 'nap',
  on: Nap,
  condition: 'Ready',
  timeout: '3m',
  async reconcile({ spec }, ctx) {
    if (!spec.repeat) await ctx.event('Normal', 'Started', `${hostname()} ${randomUUID()}`);
    await sleep(spec.seconds * 1000, undefined, { signal: ctx.signal });
    return spec.repeat ? requeue('100ms', 'it repeats') : undefined;
  },
});
