import type { VNode } from 'preact';
import { go } from '../address.js';
import type { MemberList, MemberRow } from '../answers.js';
import { Labels } from './labels.js';
import { Link, timelineOf } from './link.js';
import { Badge } from './states.js';

const MAX_LABELS = 4;

function Row({ row, columns }: { row: MemberRow; columns: string[] }): VNode {
  const { name, labels, state, tone, cells, message } = row;
  const [namespace, ownName] = name.split('/');
  const timeline = timelineOf(`cluster/${name}`);
  const open = ({ target }: MouseEvent): void => {
    const isOnLink = target instanceof Element && target.closest('a');
    if (!isOnLink && getSelection()?.isCollapsed) go(timeline);
  };
  return (
    <tr onClick={open}>
      <th scope="row">
        <Link to={timeline} class="name">
          <span>{namespace}/</span>
          {ownName}
        </Link>
        <Labels labels={labels} most={MAX_LABELS} />
      </th>
      <td class="state">
        <Badge state={state} tone={tone} />
      </td>
      {cells.map((cell, index) => (
        <td key={index} class="cell" data-column={columns[index]}>
          {cell}
        </td>
      ))}
      <td class={`message ${tone}`}>{message}</td>
    </tr>
  );
}

export function MemberTable({ columns, rows }: Pick<MemberList, 'columns' | 'rows'>): VNode {
  return (
    <table class="members">
      <thead>
        <tr>
          {['Cluster', 'State', ...columns, 'Why'].map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <Row key={row.name} row={row} columns={columns} />
        ))}
      </tbody>
    </table>
  );
}
