/** Gives a namespace a quota of no pods. It also writes the status, since no controller of quotas runs. */
export async function forbidPods(hub, namespace) {
  const quotas = `/api/v1/namespaces/${namespace}/resourcequotas`;
  const hard = { pods: '0' };
  await hub.post(quotas, { metadata: { name: 'no-pods' }, spec: { hard } });
  await hub.patch(`${quotas}/no-pods/status`, { status: { hard, used: hard } });
}
