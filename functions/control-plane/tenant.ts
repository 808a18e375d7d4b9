import { ApiError, type Connection, type ControlPlane, type KubeObject, type Manifest, type Step } from 'clusterbus';
import { checksum, type Ctx } from './names.js';
import { readChildSecret } from './secrets.js';

const MANAGED_BY = 'app.kubernetes.io/managed-by';
const CHECKSUM = 'clusterbus.io/checksum';

function pathOf({ apiVersion, kind, metadata: { namespace, name } }: Manifest): string {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const plural = kind === 'Endpoints' ? 'endpoints' : `${kind.toLowerCase()}s`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${plural}/${name}`;
}

/** Whether `whole` has everything that `part` has. It may have more, such as the server's defaults. */
function contains(whole: unknown, part: unknown): boolean {
  if (typeof part !== 'object' || part === null) return part === undefined || whole === part;
  if (typeof whole !== 'object' || whole === null) return false;
  if (Array.isArray(part) && part.length !== (whole as unknown[]).length) return false;
  return Object.entries(part).every(([key, value]) => contains((whole as Record<string, unknown>)[key], value));
}

const isOurs = ({ metadata }: KubeObject): boolean => metadata.labels?.[MANAGED_BY] === 'clusterbus';

const ignoreNotFound = (error: unknown): undefined => {
  if (error instanceof ApiError && error.code === 404) return undefined;
  throw error;
};

/** A client for the tenant's API, as its administrator. By default it leaves alone the objects that lack our label. */
export class Tenant {
  private constructor(private readonly api: Connection) {}

  static async of(plane: ControlPlane, ctx: Ctx): Promise<Tenant> {
    return new Tenant(ctx.connect((await readChildSecret(plane, ctx, 'admin')).value ?? ''));
  }

  /** Applies each manifest that differs from the tenant's object. With `adopt`, that object need not have our label. */
  async apply(manifests: Manifest[], { adopt = false } = {}): Promise<void> {
    for (const manifest of manifests) {
      const { kind, metadata } = manifest;
      const labels = { ...metadata.labels, [MANAGED_BY]: 'clusterbus' };
      // The checksum reveals that a field was removed from the manifest, which `contains` would miss.
      const annotations = { ...metadata.annotations, [CHECKSUM]: checksum(manifest) };
      const found = await this.get(manifest);
      if (found && !isOurs(found) && !adopt) {
        throw new Error(`the tenant has a ${kind} ${metadata.name} that clusterbus did not make: delete it`);
      }
      const body = { ...manifest, metadata: { ...metadata, labels, annotations, uid: found?.metadata.uid } };
      if (contains(found, body)) continue;
      const path = `${pathOf(manifest)}?fieldManager=clusterbus&force=true&fieldValidation=Strict`;
      await this.api.request('PATCH', path, { body, contentType: 'application/apply-patch+yaml' });
    }
  }

  async remove(manifests: Manifest[]): Promise<void> {
    for (const manifest of manifests) {
      const found = await this.get(manifest);
      if (!found || !isOurs(found)) continue;
      const body = { preconditions: { uid: found.metadata.uid }, propagationPolicy: 'Background' };
      await this.api.request('DELETE', pathOf(manifest), { body }).catch(ignoreNotFound);
    }
  }

  /** Lists our Secrets in kube-system that match a label selector. */
  async secrets(selector: string): Promise<Manifest[]> {
    const query = new URLSearchParams({ labelSelector: `${MANAGED_BY}=clusterbus,${selector}`, limit: '100' });
    const path = `/api/v1/namespaces/kube-system/secrets?${String(query)}`;
    const { items } = await this.api.request<{ items: KubeObject[] }>('GET', path);
    return items.map(({ metadata }) => ({ apiVersion: 'v1', kind: 'Secret', metadata }));
  }

  get<O extends KubeObject>(manifest: Manifest): Promise<O | undefined> {
    return this.api.request<O>('GET', pathOf(manifest)).catch(ignoreNotFound);
  }
}

/**
 * Makes a step that applies objects in the tenant, like a phase of kubeadm. The step is skipped while the objects stay
 * the same.
 */
export function phase(
  name: string,
  render: (plane: ControlPlane, ctx: Ctx) => Manifest[] | Promise<Manifest[]>,
): Step<ControlPlane> {
  return {
    name,
    inputs: render,
    reconcile: async (plane, ctx) => (await Tenant.of(plane, ctx)).apply(await render(plane, ctx)),
  };
}

/** Makes a phase that `spec.addons` can switch off. Its objects are then removed. */
export function addon(
  name: string,
  field: keyof ControlPlane['spec']['addons'],
  render: (plane: ControlPlane) => Manifest[],
): Step<ControlPlane> {
  return {
    ...phase(name, render),
    when: ({ spec }) => spec.addons[field],
    async finalize(plane, ctx) {
      // A tenant that is being deleted may not answer, and its objects are deleted with its keys in etcd anyway.
      if (!plane.metadata.deletionTimestamp) await (await Tenant.of(plane, ctx)).remove(render(plane).reverse());
    },
  };
}
