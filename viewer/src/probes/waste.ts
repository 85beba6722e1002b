// What the built-in probes' figures mean; src/analysis/probes/probe_cures.cpp makes their cures.
import type { FindingsRow } from "../data/schema";
import type { Tables } from "../data/tables";
import type { Subject } from "./pivot";

const WASTED_SECTORS = "coalescing: wasted_sectors";

/** For each kind of cure, the figure that counts the waste. */
export const WASTES: Record<string, string> = {
  uncoalesced_access: WASTED_SECTORS,
  bank_conflicts: "bank-conflicts: conflicts",
  divergent_branches: "divergence: divergent",
  barrier_wait: "barrier-wait: wait_cycles",
  uneven_blocks: "block-time: block_ns",
};

/** The largest waste first. Without a kernel, those of all. */
export function probeCures(tables: Tables, kernel?: string): FindingsRow[] {
  return tables
    .rows("findings")
    .filter((row) => row.kind in WASTES && (kernel ?? row.kernel) === row.kernel);
}

/** The one waste that no probe counts itself. */
export function addWastedSectors({ figures }: Subject): void {
  const [all, ideal] = [
    figures.get("coalescing: sectors"),
    figures.get("coalescing: ideal_sectors"),
  ];
  if (all && ideal)
    figures.set(WASTED_SECTORS, { sum: Math.max(all.sum - ideal.sum, 0), buckets: new Map() });
}
