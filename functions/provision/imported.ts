import {
  ApiError,
  type Connection,
  defineDriver,
  deriveName,
  type MemberCluster,
  PermanentError,
  skip,
} from 'clusterbus';
import { z } from 'zod';

type Config = NonNullable<MemberCluster['spec']['imported']>;

/** The longest time for which a member that hangs can occupy one of the worker's slots. */
const TIMEOUT_SECONDS = 10;

const versionAnswer = z.object({ gitVersion: z.string().regex(/^v\d+\.\d+[\w.+-]{0,64}$/) });

/** The name of the Secret that holds a member's kubeconfig, and the key within it. */
export function kubeconfigRef(name: string, config?: Config): { name: string; key: string } {
  return config?.kubeconfigSecretRef ?? { name: deriveName(name, 'kubeconfig'), key: 'value' };
}

/**
 * The driver for a cluster that already exists. It checks the connection, and changes neither the cluster nor its
 * Secret. token/ looks after a token that `join` has put there.
 */
export const imported = defineDriver<Config>({
  name: 'imported',
  secrets: (member) => [kubeconfigRef(member.name, member.config).name],
  async ensure(member, ctx) {
    const { name, key } = kubeconfigRef(member.name, member.config);
    const data = ctx.secrets.get(name);
    if (!data) {
      return skip(
        `waiting for the Secret ${name}: create it with ` +
          `"kubectl -n ${member.namespace} create secret generic ${name} --from-file=${key}=KUBECONFIG"`,
      );
    }
    const kubeconfig = Object.hasOwn(data, key) ? data[key] : undefined;
    if (kubeconfig === undefined) {
      const keys = Object.keys(data).slice(0, 5).join(', ') || 'none';
      throw new PermanentError(
        `the Secret ${name} has no key ${key} (it has ${keys}): add it, or set spec.imported.kubeconfigSecretRef.key`,
        { reason: 'InvalidKubeconfig' },
      );
    }
    const api = ctx.connect(kubeconfig);
    return { endpoint: api.server, version: await withTimeout(versionOf(api, name), api.server) };
  },
});

async function versionOf(api: Connection, secret: string): Promise<string> {
  try {
    // Anyone may read /version, but /api needs authentication, so it proves that the credentials work.
    const [answer] = await Promise.all([api.request('GET', '/version'), api.request('GET', '/api')]);
    const { data } = versionAnswer.safeParse(answer);
    if (data) return data.gitVersion;
  } catch (error) {
    if (!(error instanceof ApiError) || ![401, 403, 404].includes(error.code)) throw error;
    if (error.code !== 404) {
      const fix = `put valid ones in the Secret ${secret}`;
      throw new Error(`${api.server} refuses the credentials (${error.code}), which may have expired: ${fix}`, {
        cause: error,
      });
    }
  }
  throw new Error(`${api.server} does not answer as a Kubernetes API server: check "server" in the Secret ${secret}`);
}

/** Rejects if the answer takes too long. The request itself is aborted when the run ends. */
export function withTimeout<T>(answer: Promise<T>, server: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const late = new Error(`${server} did not answer within ${TIMEOUT_SECONDS}s`);
    const timer = setTimeout(() => reject(late), TIMEOUT_SECONDS * 1000);
    void answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
