import type { JSX } from "preact";
import { VerdictBadge } from "../counters/verdict";
import type {
  DiffKernelsRow,
  DiffMetricsRow,
  DiffOperatorsRow,
  DiffTotalsRow,
  DiffTreeRow,
} from "../data/schema";
import { duration, real, UNKNOWN } from "../format";
import { useProfile } from "../hooks";
import type { Column } from "../parts/grid";

type Side = "old" | "new";
type Change = { change_pct: number | null; noise_pct?: number | null };

// Less is usually noise, even where the row gives none.
const NOTABLE_PCT = 2;

function sides<Row>(
  id: string,
  title: string,
  value: (row: Row, side: Side) => number | null,
  show: (value: number | null) => string,
): Column<Row>[] {
  return (["old", "new"] as const).map((side) => ({
    id: `${side}_${id}`,
    title: `${side === "old" ? "Old" : "New"} ${title}`,
    value: (row) => value(row, side),
    show: (row) => show(value(row, side)),
  }));
}

function signed(value: number, unit: string): string {
  return `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}${unit}`;
}

/** Of a time. */
function change<Row extends Change>(id: string): Column<Row> {
  const show = ({ change_pct: pct, noise_pct: noise }: Row): JSX.Element | string => {
    if (pct === null) return UNKNOWN;
    const isNotable = Math.abs(pct) > Math.max(NOTABLE_PCT, noise ?? 0);
    const tone = !isNotable ? "" : pct > 0 ? "change bad" : "change good";
    return <span class={tone}>{signed(pct, "%")}</span>;
  };
  return { id, title: "Change", value: (row) => row.change_pct, show };
}

function noise<Row extends Change>(): Column<Row> {
  return {
    id: "noise",
    title: "Noise",
    value: (row) => row.noise_pct ?? null,
    show: ({ noise_pct: pct = null }) =>
      pct === null ? UNKNOWN : pct > 100 ? ">100%" : `${pct.toFixed(1)}%`,
  };
}

const TOTAL_LABELS: Record<string, string> = {
  kernel_time: "Time of all kernels",
  span: "Span of the run without start-up",
  step: "Time of a typical step",
};

export const TOTAL_COLUMNS: Column<DiffTotalsRow>[] = [
  {
    id: "total",
    title: "Total",
    text: true,
    value: (row) => row.total,
    show: (row) => TOTAL_LABELS[row.total] ?? row.total,
  },
  ...sides<DiffTotalsRow>("total", "time", (row, side) => row[`${side}_ns`], duration),
  change("total_change"),
  noise(),
];

export const OPERATOR_COLUMNS: Column<DiffOperatorsRow>[] = [
  { id: "operator", title: "Operator", text: true, value: (row) => row.operator },
  ...sides<DiffOperatorsRow>("operator", "time", (row, side) => row[`${side}_ns`], duration),
  change("operator_change"),
];

export const METRIC_COLUMNS: Column<DiffMetricsRow>[] = [
  {
    id: "metric",
    title: "Counter",
    text: true,
    value: (row) => row.metric,
    show: (row) => <span title={row.metric}>{row.label}</span>,
  },
  ...sides<DiffMetricsRow>("value", "", (row, side) => row[side], real),
  {
    id: "metric_change",
    title: "Change",
    help: "Sorted by how far a counter moved; small counts come after the shares",
    value: (row) => -row.rank,
    show: (row) =>
      row.metric.includes("pct")
        ? signed(row.new - row.old, " points")
        : row.change_pct === null
          ? UNKNOWN
          : signed(row.change_pct, "%"),
  },
];

/** With the old name before it, if that differs. */
function Name({ of, was }: { of: string; was: string | null }): JSX.Element {
  const profile = useProfile();
  const isRenamed = was !== null && profile.short(was) !== profile.short(of);
  return (
    <span title={of}>
      {isRenamed && `${profile.short(was)} → `}
      {profile.short(of)}
    </span>
  );
}

export function kernelColumns(kernels: DiffKernelsRow[]): Column<DiffKernelsRow>[] {
  return [
    {
      id: "kernel",
      title: "Kernel",
      text: true,
      value: (row) => row.kernel,
      show: (row) => (
        <>
          <Name of={row.kernel} was={row.old_kernel} />{" "}
          {(row.guessed || row.status !== "both") && (
            <span class="badge">{row.guessed ? "renamed?" : row.status}</span>
          )}
        </>
      ),
    },
    ...sides<DiffKernelsRow>("time", "mean time", (row, side) => row[`${side}_mean_ns`], duration),
    change("change"),
    noise(),
    ...(kernels.some((row) => row.old_verdict ?? row.new_verdict)
      ? (["old", "new"] as const)
      : []
    ).map((side): Column<DiffKernelsRow> => ({
      id: `${side}_verdict`,
      title: side === "old" ? "Old verdict" : "New verdict",
      text: true,
      value: (row) => row[`${side}_verdict`],
      show: (row) => row[`${side}_verdict`] && <VerdictBadge verdict={row[`${side}_verdict`]!} />,
    })),
  ];
}

export const CALL_COLUMNS: Column<DiffTreeRow>[] = [
  {
    id: "function",
    title: "Function, for one launch",
    text: true,
    value: (row) => row.function,
    show: (row) => <Name of={row.function} was={row.old_function} />,
  },
  ...sides<DiffTreeRow>(
    "warp_time",
    "warp time",
    (row, side) => row[`${side}_inclusive_warp_ns`],
    duration,
  ),
  change("call_change"),
  ...sides<DiffTreeRow>("calls", "calls", (row, side) => row[`${side}_calls`], real),
  ...sides<DiffTreeRow>(
    "lanes",
    "active lanes",
    (row, side) => row[`${side}_mean_active_lanes`],
    real,
  ),
];
