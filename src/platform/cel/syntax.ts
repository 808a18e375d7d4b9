import type { ASTNode } from '@marcbachmann/cel-js';

const isNode = (value: unknown): value is ASTNode => typeof value === 'object' && value !== null && 'op' in value;

/** A node, and all that are below it. */
export function nodesOf(node: ASTNode): ASTNode[] {
  const parts: unknown[] = node.op === 'value' ? [] : [node.args as unknown].flat(2);
  return [node, ...parts.filter(isNode).flatMap(nodesOf)];
}

const isPlainPath = (node: ASTNode): boolean =>
  node.op === '.' || node.op === '.?' ? isPlainPath(node.args[0]) : node.op === 'id';

/**
 * cel-js takes only a plain path in `has()`, and CEL takes more. This rewrites the first other one, if there is any:
 * `has(list[0].a)` becomes `(list[0].?a).hasValue()`.
 */
export function rewriteHas(source: string, nodes: readonly ASTNode[]): string | undefined {
  for (const node of nodes) {
    const [argument] = node.op === 'call' && node.args[0] === 'has' ? node.args[1] : [];
    if (argument?.op !== '.' || isPlainPath(argument)) continue;
    const call = source.slice(node.start + 'has'.length, node.end).replace(/\.(\s*\w+[\s)]+)$/, '.?$1');
    return `${source.slice(0, node.start)}${call}.hasValue()${source.slice(node.end)}`;
  }
  return undefined;
}
