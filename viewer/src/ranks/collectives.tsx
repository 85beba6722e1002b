import type { JSX } from "preact";
import type { CollectivesRow } from "../data/schema";
import { count, duration, percent, scaled } from "../format";
import { useProfile } from "../hooks";
import { type Column, Grid } from "../parts/grid";

const COLUMNS: Column<CollectivesRow>[] = [
  { id: "name", title: "Collective", text: true, value: (row) => row.name },
  { id: "group", title: "Group", text: true, value: (row) => row.group },
  { id: "calls", title: "Calls", value: (row) => row.calls, show: (row) => count(row.calls) },
  {
    id: "bytes",
    title: "Size",
    value: (row) => row.bytes,
    show: (row) => (row.bytes === null ? count(null) : scaled(row.bytes, "B")),
  },
  {
    id: "total_ns",
    title: "Time",
    help: "Calls, size and time are summed over the group's ranks.",
    value: (row) => row.total_ns,
    show: (row) => duration(row.total_ns),
  },
  {
    id: "typical_ns",
    title: "Typical call",
    value: (row) => row.typical_ns,
    show: (row) => duration(row.typical_ns),
  },
  {
    id: "waiting_ns",
    title: "Of that, waiting",
    help: "In a typical call, the average rank waits this long for the last one to come.",
    value: (row) => row.waiting_ns,
    show: (row) => duration(row.waiting_ns),
  },
  {
    id: "awaited_rank",
    title: "Waited for",
    value: (row) => row.awaited_rank,
    show: (row) =>
      row.awaited_rank === null
        ? count(null)
        : `rank ${row.awaited_rank}, in ${percent(row.awaited_share)} of the waiting`,
  },
];

export function Collectives(): JSX.Element | null {
  const rows = useProfile().tables.rows("collectives");
  if (rows.length === 0) return null;
  return (
    <section class="panel">
      <Grid
        label="Collectives"
        rows={rows}
        columns={COLUMNS}
        sort="-total_ns"
        keyOf={(row) => `${row.name} ${row.group}`}
      />
    </section>
  );
}
