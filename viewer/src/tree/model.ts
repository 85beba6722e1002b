import type { Profile } from "../data/profile";
import type { CallTotals, NameRow } from "../data/rows";
import type { TreeRow } from "../data/schema";
import { matches } from "../format";
import { ancestors } from "../parts/flame";

export interface Node extends TreeRow {
  caller?: Node;
  callees: Node[];
  code: NameRow;
}

/** A row of any of the three tables. `node` is the calling context whose call site it shows. */
export interface Entry {
  key: string;
  code: NameRow;
  totals: CallTotals;
  node?: Node;
  children: () => Entry[];
}

/** The contexts under one root, which comes first. */
export function linkNodes(profile: Profile, root: TreeRow): Node[] {
  const byId = new Map<number, Node>();
  for (const row of profile.tables.matching("tree", "kernel", root.kernel)) {
    const caller = byId.get(row.parent ?? -1);
    if (!caller && row !== root) continue;
    const node = { ...row, caller, callees: [], code: profile.ofNode(row) };
    caller?.callees.push(node);
    byId.set(row.node, node);
  }
  return [...byId.values()];
}

export function topDown(nodes: Node[], kept: Set<Node>): Entry[] {
  const entries = (siblings: Node[]): Entry[] =>
    siblings
      .filter((node) => kept.has(node))
      .map((node) => ({
        key: String(node.node),
        code: node.code,
        totals: node,
        node,
        children: () => entries(node.callees),
      }));
  return entries(nodes.slice(0, 1));
}

function sumOf(nodes: Node[]): CallTotals {
  // Under recursion, the outermost one's inclusive time holds the others'.
  const group = new Set(nodes);
  const isNested = (node: Node): boolean =>
    ancestors(node.caller).some((above) => group.has(above));
  const sum = (part: (node: Node) => number): number =>
    nodes.reduce((total, node) => total + part(node), 0);
  return {
    ...nodes[0]!,
    calls: sum((node) => node.calls),
    warp_calls: sum((node) => node.warp_calls),
    active_ns: sum((node) => node.active_ns),
    exclusive_ns: sum((node) => node.exclusive_ns),
    exclusive_warp_ns: sum((node) => node.exclusive_warp_ns),
    probe_ns: sum((node) => node.probe_ns),
    inclusive_ns: sum((node) => (isNested(node) ? 0 : node.inclusive_ns)),
    inclusive_warp_ns: sum((node) => (isNested(node) ? 0 : node.inclusive_warp_ns)),
  };
}

/** Splits the contexts of one function by the call site `steps` calls above them. */
function callersOf(key: string, contexts: Node[], steps: number): Entry[] {
  const bySite = new Map<string, { site: Node; contexts: Node[] }>();
  for (const context of contexts) {
    const site = ancestors(context)[steps];
    if (!site?.caller) continue;
    const name = `${site.caller.code.id} ${site.file}:${site.line}`;
    if (!bySite.has(name)) bySite.set(name, { site, contexts: [] });
    bySite.get(name)!.contexts.push(context);
  }
  return [...bySite.values()].map(({ site, contexts: reached }, at) => ({
    key: `${key}/${at}`,
    code: site.caller!.code,
    totals: sumOf(reached),
    node: site,
    children: () => callersOf(`${key}/${at}`, reached, steps + 1),
  }));
}

/** Each function, and under it its callers, with the part of its figures that came through them. */
export function bottomUp(profile: Profile, nodes: Node[], search: string): Entry[] {
  const called = new Set(nodes.map((node) => node.code));
  return profile.tables.matching("functions", "kernel", nodes[0]!.kernel).flatMap((totals, at) => {
    const code = profile.defined(totals);
    if (!code || !called.has(code) || !matches(code.name, search)) return [];
    let callers: Entry[] | undefined;
    const contexts = (): Node[] => nodes.filter((node) => node.code === code);
    return {
      key: `f${at}`,
      code,
      totals,
      children: () => (callers ??= callersOf(`f${at}`, contexts(), 0)),
    };
  });
}

export interface Measure {
  title: string;
  help: string;
  total: (totals: CallTotals) => number;
  self: (totals: CallTotals) => number;
}

export const MEASURES = {
  warp: {
    title: "Warp time",
    help: "The time for which warps ran this code, summed over warps. It shows what to speed up.",
    total: (totals) => totals.inclusive_warp_ns,
    self: (totals) => totals.exclusive_warp_ns,
  },
  thread: {
    title: "Thread time",
    help: "The time that threads spent here, running or idle, summed over threads.",
    total: (totals) => totals.inclusive_ns,
    self: (totals) => totals.exclusive_ns,
  },
} satisfies Record<string, Measure>;
