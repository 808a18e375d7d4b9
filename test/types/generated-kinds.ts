// The kinds that `clusterbus types` writes are as strict as the built-in ones.
import { defineFunction } from 'clusterbus';
import { Octopus, OctopusV1beta1 } from './generated.js';

defineFunction({
  name: 'generated',
  on: Octopus,
  owns: [Octopus],
  async reconcile({ metadata: { name }, spec }, ctx) {
    const metadata = { name };
    spec.arms satisfies number;
    ctx.status({ fedAt: new Date().toISOString() });
    const toy = { apiVersion: 'v1', kind: 'Pod', metadata: { generateName: 'toy-' }, spec: {} };
    await ctx.apply(Octopus, { metadata, spec });
    await ctx.apply(Octopus, { metadata, spec: { depth: '5%', den: null, tags: { a: 'b' }, anything: [1], toy } });
    await ctx.apply(OctopusV1beta1, { metadata, any: 'thing' });

    // @ts-expect-error a misspelt field
    await ctx.apply(Octopus, { metadata, spec: { name, amrs: 8 } });
    // @ts-expect-error not one of the values
    await ctx.apply(Octopus, { metadata, spec: { moods: ['angry'] } });
    // @ts-expect-error the hub would drop it
    await ctx.apply(Octopus, { metadata, spec: { empty: { field: 1 } } });
    // @ts-expect-error a misspelt field
    ctx.status({ feedAt: '' });
  },
});
