import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { VerdictBadge } from "../counters/verdict";
import type { Profile } from "../data/profile";
import type {
  ApiCallsRow,
  CopiesRow,
  GpusRow,
  KernelTimesRow,
  LibraryCallsRow,
  NvtxRangesRow,
} from "../data/schema";
import { count, duration, percent, scaled } from "../format";
import { useProfile } from "../hooks";
import { Bar, Switch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { choiceIn, useView } from "../view";

const TOTALS = {
  kernel_times: "Kernels",
  copies: "Copies",
  api_calls: "CUDA calls",
  library_calls: "Library calls",
  nvtx_ranges: "NVTX ranges",
};
type TotalsName = keyof typeof TOTALS;

/** A row of any of those tables. */
type Total = Pick<KernelTimesRow, "total_ns" | "mean_ns"> &
  Partial<
    KernelTimesRow & Omit<CopiesRow, "bytes"> & ApiCallsRow & LibraryCallsRow & NvtxRangesRow
  >;

function shortName(profile: Profile, row: Total): string {
  return row.name ?? profile.short(row.kernel!);
}

function totalColumns(profile: Profile, rows: Total[]): Column<Total>[] {
  const longest = rows.reduce((most, row) => Math.max(most, row.total_ns), 0);
  const column = (
    id: keyof Total,
    title: string,
    show: (value: number) => string = duration,
  ): Column<Total> | false =>
    rows.some((row) => typeof row[id] === "number") && {
      id,
      title,
      value: (row) => row[id] ?? null,
      show: (row) => typeof row[id] === "number" && show(row[id]),
    };
  const times = (row: Total): number => row.calls ?? row.count ?? row.launches!;
  const verdictOf = (row: Total): string | null =>
    profile.tables.matching("verdicts", "kernel", row.kernel ?? "")[0]?.verdict ?? null;
  const ranked = rows.some((row) => (row.ranks ?? 0) > 1);
  const listed: (Column<Total> | false)[] = [
    {
      id: "name",
      title: "Name",
      text: true,
      value: (row) => row.kernel ?? row.name!,
      show: (row) => (
        <span title={row.kernel ?? row.name}>
          {shortName(profile, row)} <span class="faint">{row.memory ?? row.domain}</span>
        </span>
      ),
    },
    {
      id: "total",
      title: "Time",
      value: (row) => row.total_ns,
      show: (row) => <Bar share={row.total_ns / longest}>{duration(row.total_ns)}</Bar>,
    },
    { id: "times", title: "Count", value: times, show: (row) => count(times(row)) },
    column("mean_ns", "Mean"),
    column("gpu_ns", "GPU time launched"),
    column("bytes", "Size", (bytes) => scaled(bytes, "B")),
    ranked && column("rank_min_ns", "Least in a rank"),
    ranked && column("rank_mean_ns", "Mean of ranks"),
    ranked && column("rank_max_ns", "Most in a rank"),
    ranked && column("slowest_rank", "Slowest rank", String),
    rows.some(verdictOf) && {
      id: "verdict",
      title: "Verdict",
      help: "Of the grid and block that take the most time",
      text: true,
      value: verdictOf,
      show: (row) => verdictOf(row) && <VerdictBadge verdict={verdictOf(row)!} />,
    },
  ];
  return listed.filter((each) => each !== false);
}

/** Where the time went. `onChoose` gets words by which to search the timeline for a row. */
export function TimeTotals({ onChoose }: { onChoose: (search: string) => void }): JSX.Element {
  const profile = useProfile();
  const { view, adjust } = useView();
  const names = (Object.keys(TOTALS) as TotalsName[]).filter((name) => profile.tables.has(name));
  const name = choiceIn(view, "totals", names.length > 0 ? names : ["kernel_times"]);
  const rows: Total[] = profile.tables.rows(name);
  const columns = useMemo(() => totalColumns(profile, rows), [rows]);
  const keys = useMemo(() => new Map(rows.map((row, at) => [row, String(at)])), [rows]);
  const gpus = profile.tables.rows("gpus").filter((gpu) => gpu.busy_share !== null);
  const sum = (part: (gpu: GpusRow) => number): number =>
    gpus.reduce((total, gpu) => total + part(gpu), 0);
  const [busy, span] = [sum((gpu) => gpu.busy_ns), sum((gpu) => gpu.end_ns! - gpu.start_ns!)];
  const steady = span - sum((gpu) => (gpu.start_up_idle_ns ?? 0) + (gpu.recording_idle_ns ?? 0));
  return (
    <section class="panel clickable totals">
      <div class="heading">
        <Switch
          label="Time by"
          value={name}
          choices={names.map((choice) => [choice, TOTALS[choice]])}
          onChoose={(totals) => adjust({ totals, sort: "" })}
        />
        {gpus.length > 0 && (
          <span class="faint clipped" title="Of the time from the first work to the last">
            {gpus.length > 1 ? "The GPUs were" : "The GPU was"} busy for {percent(busy / span)} of
            the time
            {percent(busy / steady) !== percent(busy / span) &&
              `, or ${percent(busy / steady)} without start-up and recording`}
            .
          </span>
        )}
      </div>
      <Grid
        key={name}
        label="Totals"
        {...{ rows, columns }}
        sort="-total"
        keyOf={(row) => keys.get(row)!}
        onClick={(row) => onChoose(shortName(profile, row))}
      />
    </section>
  );
}
