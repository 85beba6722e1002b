import type { Look } from "../data/backend";
import { OTHER_SLOT } from "../data/profile";
import type { Place } from "../data/rows";
import { firstWhere } from "../data/sorted";
import { Tables } from "../data/tables";

/** A calling context. Its place is that of its call site. */
export interface LaunchNode extends Place {
  parent: number | null;
  function: number;
  depth: number;
  slot: number;
  /** Of the call, in its caller. */
  offset: number | null;
}

interface Facts {
  key: string;
  kernel: number;
  threads: number;
  warps: number;
  duration_ns: number;
  deepest: number;
  depth: number;
}

/** What src/view/threads/launch_view.cpp says of a launch. Functions go by their ids. */
export class Launch {
  readonly key: string;
  readonly facts: Facts;
  readonly nodes: LaunchNode[];
  private readonly owners: { depth: number; slot: number; function: number }[];
  /** The warps at which the role changes. */
  private readonly roles: { block: number; warp: number; role: string }[];

  constructor(json: string) {
    const tables = new Tables(json);
    this.facts = tables.rows<Facts>("launch")[0]!;
    this.key = this.facts.key;
    this.nodes = tables.rows("nodes");
    this.owners = tables.rows("owners");
    this.roles = tables.rows("roles");
  }

  get hasRoles(): boolean {
    return this.roles.length > 0;
  }

  /** Empty if the warp has none. */
  roleOf(block: number, warp: number): string {
    const after = firstWhere(this.roles, (row) => (row.block - block || row.warp - warp) > 0);
    return this.roles[after - 1]?.role ?? "";
  }

  /** Lanes are seen only at calls and returns, so without any, waiting cannot be seen. */
  get showsWaiting(): boolean {
    return this.facts.deepest > 0;
  }

  /** From the kernel down to `node`. */
  path(node: number): number[] {
    const path = [];
    for (let at: number | null = node; at !== null; at = this.nodes[at]!.parent) path.push(at);
    return path.reverse();
  }

  /** For each node, the node that stands for it; with a focus, -1 for those outside it. */
  standIns(look: Look): number[] {
    const standIns: number[] = [];
    for (const [at, node] of this.nodes.entries()) {
      const inherited = standIns[node.parent ?? -1] ?? -1;
      const shown =
        look.focus === undefined ? node.depth <= look.depth : node.function === look.focus;
      standIns.push(shown ? at : inherited);
    }
    return standIns;
  }

  /** -1 for -1. */
  functionOf(node: number): number {
    return this.nodes[node]?.function ?? -1;
  }

  /** The functions that have a colour, with their slots. */
  coloured(look: Look): Map<number, number> {
    const rows =
      look.focus === undefined
        ? this.owners.filter(({ depth }) => depth === look.depth)
        : this.nodes.filter((node) => node.function === look.focus);
    return new Map(rows.map((row) => [row.function, row.slot]));
  }

  nodeSlots(look: Look): Uint8Array {
    const coloured = this.coloured(look);
    return Uint8Array.from(
      this.standIns(look),
      (node) => coloured.get(this.functionOf(node)) ?? OTHER_SLOT,
    );
  }
}
