// Deletes a BundleContent some hours after the last FleetBundle or BundleRevision has stopped naming it.
import {
  BundleContent,
  BundleRevision,
  type Context,
  defineFunction,
  FleetBundle,
  type FunctionDefinition,
} from 'clusterbus';
import { decide } from './decide.js';

async function isNamed({ metadata }: BundleContent, ctx: Context<BundleContent>, fresh: boolean): Promise<boolean> {
  // A template is in a bundle before it is in a revision, so in this order none is missed on its way.
  const bundles = await ctx.list(FleetBundle, { shared: true, ignoreStatus: true, fresh });
  const revisions = await ctx.list(BundleRevision, { shared: true, fresh });
  return [...bundles, ...revisions].some(({ spec }) =>
    spec.template.manifests.some(({ content }) => content === metadata.name),
  );
}

const HOUR = 3_600_000;

/** A content goes between one and three periods, in milliseconds, after its last use. */
export const collector = (period = HOUR): FunctionDefinition<BundleContent> =>
  defineFunction({
    name: 'bundles-collector',
    on: BundleContent,
    watches: [FleetBundle, BundleRevision],
    permissions: [{ apiGroups: ['clusterbus.io'], resources: ['bundlecontents'], verbs: ['patch', 'delete'] }],
    async reconcile(content, ctx) {
      const { name, resourceVersion } = content.metadata;
      let decision = decide(content, await isNamed(content, ctx, false), Date.now(), period);
      if (decision.delete) {
        // A deletion cannot be undone, so it rests on what the hub holds at this moment.
        const named = await isNamed(content, ctx, true);
        const current = await ctx.get(BundleContent, name);
        decision = current ? decide(current, named, Date.now(), period) : {};
      }
      if (decision.delete) await ctx.delete(content);
      if (decision.annotate)
        await ctx.patch(content, { metadata: { resourceVersion, annotations: decision.annotate } });
      if (decision.wait) ctx.runAgainIn(decision.wait);
    },
  });
