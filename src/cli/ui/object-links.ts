import { kindId } from '../../platform/kube/kind-name.js';
import type { Reference } from '../../platform/kube/object.js';
import { formatName, named } from '../../platform/text/phrases.js';
import type { ObjectLinks } from './answers.js';

/** The object as `explain` takes it. */
export const targetOf = (object: Reference): string => `${kindId(object)}/${formatName(object.metadata)}`;

export const objectLinks = (objects: readonly Reference[], most = 40): ObjectLinks => ({
  // A template may have an object twice, for different members.
  first: [...new Map(objects.slice(0, most).map((each) => [targetOf(each), each]))].map(
    ([target, { kind, metadata }]) => ({
      text: named(kind, metadata),
      target,
    }),
  ),
  total: new Set(objects.map(targetOf)).size,
});
