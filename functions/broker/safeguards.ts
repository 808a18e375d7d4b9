// What keeps a server within its memory, and lets it stop gently.
import type { NatsBroker } from 'clusterbus';

/**
 * In lame duck mode a server hands over its leaderships, tells its clients, and closes their connections one by one.
 * 30 s is the least that nats-server accepts.
 */
export const LAME_DUCK_CONFIG = 'lame_duck_grace_period: "5s"\nlame_duck_duration: "30s"\n';
const GRACE_SECONDS = 60;

/** The rest of the container's limit is for what Go does not count. */
const GO_MEMORY_SHARE = 0.8;

const POWERS = 'KMGTPE';

/** The value of a Kubernetes quantity, such as 500m, 1.5Gi or 1e9. NaN if it is not one. */
export function amountOf(quantity: string | number | undefined): number {
  const [, number, prefix, binary] = /^(.*?)(?:([mkKMGTPE])(i)?)?$/.exec(String(quantity)) ?? [];
  if (prefix === 'm') return Number(number) / 1000;
  return Number(number) * (binary ? 1024 : 1000) ** (prefix ? POWERS.indexOf(prefix.toUpperCase()) + 1 : 0);
}

export interface Safeguards {
  env: { name: string; value: string }[];
  lifecycle?: object;
  terminationGracePeriodSeconds?: number;
}

/** The settings of a server's pod that limit its memory and give it a lame duck stop. */
export function safeguardsOf({ spec: { size, resources } }: NatsBroker): Safeguards {
  const limit = amountOf(resources?.limits?.memory);
  return {
    // nats-server sets max_memory_store to 75% of this. Without it, it takes 75% of the whole node's memory.
    env: limit > 0 ? [{ name: 'GOMEMLIMIT', value: String(Math.floor(limit * GO_MEMORY_SHARE)) }] : [],
    // A single server's clients have nowhere else to go, so it does best to restart at once.
    ...(size > 1 && {
      lifecycle: { preStop: { exec: { command: ['nats-server', '--signal', 'ldm=1'] } } },
      terminationGracePeriodSeconds: GRACE_SECONDS,
    }),
  };
}
