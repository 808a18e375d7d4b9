import { ApiError } from '../../../../dist/src/platform/kube/api-error.js';
import { Discovery } from '../../../../dist/src/platform/kube/discovery.js';

test('a kind that is found missing in one version is looked up again for any version', async () => {
  const answers = new Map([
    ['/apis/example.com', { versions: [{ groupVersion: 'example.com/v1' }] }],
    ['/apis/example.com/v1', { resources: [{ name: 'gizmos', kind: 'Gizmo', namespaced: true }] }],
  ]);
  const request = async (_, path) => answers.get(path) ?? Promise.reject(new ApiError(404, 'NotFound', path));
  const discovery = new Discovery({ request });
  const find = (version) => discovery.find({ apiVersion: `example.com/${version}`, kind: 'Gizmo' });
  expect(await find('*')).toMatchObject({ plural: 'gizmos' });
  answers.clear();
  expect([await find('v1'), await find('*')]).toEqual([undefined, undefined]);
});
