import { functionProblems } from '../../../../dist/src/cli/ui/activity.js';
import { whereaboutsAnswer } from '../../../../dist/src/cli/ui/whereabouts.js';

test("the command that searches all members quotes the object's name, and names the page's context", () => {
  const whereabouts = { senders: [], notSent: [], members: [], unsearched: 1 };
  const object = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', name: 'a $(b)', whereabouts };
  expect(whereaboutsAnswer(object, [], {}, 'my hub').notes.at(-1)).toContain(
    `clusterbus explain 'ClusterRole.rbac.authorization.k8s.io/a $(b)' --all --context 'my hub'`,
  );
});

test("a function's held deletions are not among its problems, since they have their own notice", () => {
  const held = [{ command: 'clusterbus release greet' }];
  const status = { name: 'greet', replicas: 1, failing: [], refused: [], stranded: [], waiting: [], held };
  expect(functionProblems([status])).toEqual([]);
  expect(functionProblems([{ ...status, replicas: 0 }])).toEqual(['Function greet: no worker runs it']);
});
