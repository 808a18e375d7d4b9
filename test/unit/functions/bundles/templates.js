// Small templates for the tests of rendering.
import { loadTemplate, render } from '../../../../dist/functions/bundles/render/index.js';

export const object = (apiVersion, kind, name, namespace, rest) => ({
  apiVersion,
  kind,
  metadata: { name, ...(namespace && { namespace }) },
  ...rest,
});
export const configMap = (name, data = {}, namespace = 'default') =>
  object('v1', 'ConfigMap', name, namespace, { data });
export const inline = (...objects) => objects.map((each) => ({ object: each }));
export const where = (matchLabels) => ({ clusterSelector: { matchLabels } });
export const member = (labels, name = 'edge') => ({ metadata: { name, namespace: 'fleet', labels } });

export const load = (template, ...contents) =>
  loadTemplate(template, async (name) => contents.find(({ metadata }) => metadata.name === name));

export const renderedFor = async (template, labels) => render(await load(template), member(labels)).objects;
export const objectsFor = async (template, labels) => (await renderedFor(template, labels)).map((each) => each.object);
