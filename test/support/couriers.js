import { BASE_SHARDS, shardOf } from '../../dist/src/model/shards.js';
import { toNameTokens } from '../../dist/src/model/subjects.js';
import { until } from './until.js';

/** The shards that a courier last said it serves. */
export const shardsOf = ({ stderr }) => JSON.parse([...stderr.matchAll(/"shares":(\[.*?\])/g)].at(-1)?.[1] ?? '[]');

/** Waits until these couriers each have some shards, and together each shard once. */
export const sharing = (couriers, count = BASE_SHARDS) =>
  until(() => {
    const shards = couriers.map(shardsOf);
    expect(shards.flat().sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
    expect(shards).not.toContainEqual([]);
  });

const shardOfMember = (name) => shardOf(toNameTokens({ namespace: 'default', name }));

/** Names of members in `default`, so many in each shard. Any courier that has a shard then has some of them. */
export function namesInEachShard(count) {
  const shards = Array.from({ length: BASE_SHARDS }, () => []);
  for (let index = 0; shards.some(({ length }) => length < count); index++)
    shards[shardOfMember(`m${index}`)].push(`m${index}`);
  return shards.flatMap((names) => names.slice(0, count));
}

/** The one of these couriers that serves a member in `default`. */
export const courierOf = (name, couriers) => couriers.find((each) => shardsOf(each).includes(shardOfMember(name)));
