// Approves a rollout's next wave once a check of your own passes. The check here is a change calendar: no wave begins
// while the ConfigMap default/change-freeze exists. A query to Prometheus would go in the same place.
import { ConfigMap, defineFunction, FleetBundle, skip } from 'clusterbus';

const APPROVE = 'clusterbus.io/approve';

export default defineFunction({
  name: 'approve-waves',
  on: FleetBundle,
  statusChanges: true,
  watches: [ConfigMap],
  permissions: [{ apiGroups: ['clusterbus.io'], resources: ['fleetbundles'], verbs: ['patch'] }],
  async reconcile(bundle, ctx) {
    if (bundle.metadata.labels?.['approved-by'] !== 'calendar') return skip('people approve this bundle');
    const wave = bundle.status?.waves?.find(({ phase }) => phase === 'AwaitingApproval');
    if (!wave?.approval) return skip('no wave waits for an approval');
    const given = bundle.metadata.annotations?.[APPROVE]?.split(',').map((token) => token.trim()) ?? [];
    if (given.includes(wave.approval)) return skip('it is approved');

    // ConfigMaps are watched, so the end of the freeze causes another run.
    const freeze = await ctx.get(ConfigMap, 'change-freeze', { namespace: 'default' });
    if (freeze) return skip(`wave ${wave.name} waits for the end of the change freeze`);

    // The token fits only this wave of this revision, so an approval that comes late does no harm.
    // Approvals that people have given for later waves stay.
    const ahead = given.filter((token) => bundle.status?.waves?.some(({ approval }) => approval === token));
    await ctx.patch(FleetBundle, bundle, {
      metadata: { annotations: { [APPROVE]: [...ahead, wave.approval].join(',') } },
    });
    await ctx.event('Normal', 'Approved', `Wave ${wave.name} may begin, since there is no change freeze.`);
    return undefined;
  },
});
