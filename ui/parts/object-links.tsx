import type { VNode } from 'preact';
import type { ObjectLinks } from '../answers.js';
import { number } from '../wording.js';
import { Link } from './link.js';

export function ObjectList({ objects, none }: { objects: ObjectLinks; none: string }): VNode {
  const { first, total, problem } = objects;
  if (total === 0) return <p class="empty">{problem ?? none}</p>;
  return (
    <ul class="objects">
      {first.map(({ text, target }) => (
        <li key={target}>
          <Link to={{ view: 'objects', name: target }}>{text}</Link>
        </li>
      ))}
      {total > first.length && <li class="faint">and {number(total - first.length)} more</li>}
    </ul>
  );
}
