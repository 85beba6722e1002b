import type { HostTreeRow } from "../data/schema";
import type { Branch } from "../parts/flame";

export interface HostNode extends HostTreeRow, Branch<HostNode> {}

export function linkRows(rows: HostTreeRow[]): Map<number, HostNode> {
  const nodes = new Map<number, HostNode>();
  for (const row of rows) {
    const node = { ...row, caller: nodes.get(row.parent ?? -1), callees: [] };
    node.caller?.callees.push(node);
    nodes.set(row.node, node);
  }
  return nodes;
}
