import type { ProcessesRow, RankActivityRow } from "../data/schema";
import type { Tables } from "../data/tables";

/** A process of a rank that ran kernels. */
export interface Rank extends ProcessesRow {
  rank: number;
  slices: RankActivityRow[];
  computing_ns: number;
  exposed_ns: number | null;
}

export function ranksIn(tables: Tables): Rank[] {
  return tables.rows("processes").flatMap((row) => {
    if (row.rank === null || row.launches === 0) return [];
    const communication = tables.matching("communication", "process", row.process)[0];
    return {
      ...row,
      rank: row.rank,
      slices: tables.matching("rank_activity", "process", row.process),
      computing_ns: communication?.computing_ns ?? row.kernel_ns,
      exposed_ns: communication?.exposed_ns ?? null,
    };
  });
}
