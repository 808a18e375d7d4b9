// Each released commit, with what these tests must know about its internals.
import { gunzipSync } from 'node:zlib';

export const RELEASES = [
  {
    commit: '273ea378d9c29fc932ff68249db507c22ddf8590',
    /** Its compiled modules. */
    modules: ['dist/src', 'dist/functions'],
    /** Where the bus keeps the record of a function's last run on an object. */
    record: (fn, namespace, name) => ({
      stream: 'CLUSTERBUS_STATE',
      subject: `_CLUSTERBUS.state.run.${fn}.on.${namespace}.${name}`,
    }),
    /** The documents of the inventory that a member stores, given a REST client of the member. */
    async inventory(member) {
      const path = '/api/v1/namespaces/clusterbus-system/configmaps?labelSelector=clusterbus.io/inventory';
      const { items } = await member.get(path);
      const documents = items.filter(({ metadata }) => metadata.name.startsWith('inventory-'));
      return documents.map(({ binaryData }) => JSON.parse(gunzipSync(Buffer.from(binaryData['json.gz'], 'base64'))));
    },
  },
];
