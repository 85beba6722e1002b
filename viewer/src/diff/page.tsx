import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { VerdictBadge } from "../counters/verdict";
import type {
  DiffKernelsRow,
  DiffMetricsRow,
  DiffOperatorsRow,
  DiffTotalsRow,
  DiffTreeRow,
} from "../data/schema";
import { duration, matches, real, UNKNOWN } from "../format";
import { useProfile } from "../hooks";
import { Search } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable, Notes } from "../parts/notices";
import { numberIn, useView } from "../view";
import "./diff.css";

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

/** Only a change of time is good or bad in itself. */
function change<Row extends Change>(id: string, isTime: boolean): Column<Row> {
  const show = ({ change_pct: pct, noise_pct: noise }: Row): JSX.Element | string => {
    if (pct === null) return UNKNOWN;
    const isNotable = isTime && Math.abs(pct) > Math.max(NOTABLE_PCT, noise ?? 0);
    const tone = !isNotable ? "" : pct > 0 ? "change bad" : "change good";
    return <span class={tone}>{`${pct < 0 ? "−" : "+"}${Math.abs(pct).toFixed(1)}%`}</span>;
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

const TOTAL_COLUMNS: Column<DiffTotalsRow>[] = [
  {
    id: "total",
    title: "Total",
    text: true,
    value: (row) => row.total,
    show: (row) => TOTAL_LABELS[row.total] ?? row.total,
  },
  ...sides<DiffTotalsRow>("total", "time", (row, side) => row[`${side}_ns`], duration),
  change("total_change", true),
  noise(),
];

const OPERATOR_COLUMNS: Column<DiffOperatorsRow>[] = [
  { id: "operator", title: "Operator", text: true, value: (row) => row.operator },
  ...sides<DiffOperatorsRow>("operator", "time", (row, side) => row[`${side}_ns`], duration),
  change("operator_change", true),
];

const METRIC_COLUMNS: Column<DiffMetricsRow>[] = [
  {
    id: "metric",
    title: "Counter",
    text: true,
    value: (row) => row.metric,
    show: (row) => <span title={row.metric}>{row.metric}</span>,
  },
  ...sides<DiffMetricsRow>("value", "", (row, side) => row[side], real),
  change("metric_change", false),
];

export function DiffPage(): JSX.Element {
  const profile = useProfile();
  const { tables } = profile;
  const { view, adjust } = useView();
  const kernels = tables.rows("diff_kernels");
  const chosen = kernels[numberIn(view, "pair") ?? 0] ?? kernels[0]!;
  const search = view.get("search") ?? "";
  const allMetrics = tables.matching("diff_metrics", "kernel", chosen.kernel);
  const isHeadline = (row: DiffMetricsRow): number => Number(row.metric.startsWith("verdict."));
  const metrics = useMemo(
    () =>
      allMetrics
        .filter((row) => matches(row.metric, search))
        .sort((a, b) => isHeadline(b) - isHeadline(a)),
    [chosen, search],
  );
  const calls = tables.matching("diff_tree", "kernel", chosen.kernel);

  const name = (text: string): JSX.Element => <span title={text}>{profile.short(text)}</span>;
  const kernelColumns: Column<DiffKernelsRow>[] = [
    {
      id: "kernel",
      title: "Kernel",
      text: true,
      value: (row) => row.kernel,
      show: (row) => (
        <>
          {name(row.kernel)} {row.status !== "both" && <span class="badge">{row.status}</span>}
        </>
      ),
    },
    ...sides<DiffKernelsRow>("time", "mean time", (row, side) => row[`${side}_mean_ns`], duration),
    change("change", true),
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
  const callColumns: Column<DiffTreeRow>[] = [
    {
      id: "function",
      title: "Function, for one launch",
      text: true,
      value: (row) => row.function,
      show: (row) => name(row.function),
    },
    ...sides<DiffTreeRow>(
      "warp_time",
      "warp time",
      (row, side) => row[`${side}_inclusive_warp_ns`],
      duration,
    ),
    change("call_change", true),
    ...sides<DiffTreeRow>("calls", "calls", (row, side) => row[`${side}_calls`], real),
    ...sides<DiffTreeRow>(
      "lanes",
      "active lanes",
      (row, side) => row[`${side}_mean_active_lanes`],
      real,
    ),
  ];
  const calleesOf = (node: number | null): DiffTreeRow[] =>
    calls.filter((call) => call.parent === node);

  return (
    <div class="diff">
      <div>
        <h2>
          {profile.run.baseline} <span class="faint">(old) against</span> {profile.run.name}{" "}
          <span class="faint">(new)</span>
        </h2>
        <Notes kind="diff" />
        <CutTable name="diff_metrics" />
        <CutTable name="diff_tree" />
      </div>
      {tables.has("diff_totals") && (
        <section class="panel totals">
          <Grid
            label="Totals"
            rows={tables.rows("diff_totals")}
            columns={TOTAL_COLUMNS}
            keyOf={(row) => row.total}
          />
        </section>
      )}
      {tables.has("diff_operators") && (
        <section class="panel">
          <Grid
            label="Operators"
            rows={tables.rows("diff_operators")}
            columns={OPERATOR_COLUMNS}
            keyOf={(row) => row.operator}
          />
        </section>
      )}
      <section class="panel clickable">
        <Grid
          label="Kernels"
          rows={kernels}
          columns={kernelColumns}
          keyOf={(row) => row.kernel}
          selected={(row) => row === chosen}
          onSelect={(row) => adjust({ pair: kernels.indexOf(row) })}
        />
      </section>
      {allMetrics.length > 0 && (
        <section class="panel">
          <div class="heading">
            <h2 class="clipped">Counters of {profile.short(chosen.kernel)}</h2>
            <Search what="counters" />
          </div>
          <Grid
            label="Counters"
            rows={metrics}
            columns={METRIC_COLUMNS}
            keyOf={(row) => row.metric}
          />
        </section>
      )}
      {calls.length > 0 && (
        <section class="panel">
          <Grid
            key={chosen.kernel}
            label="Calls"
            rows={calleesOf(null)}
            columns={callColumns}
            keyOf={(row) => String(row.node)}
            childrenOf={(row) => calleesOf(row.node)}
            startsUnfolded={() => true}
          />
        </section>
      )}
      {allMetrics.length + calls.length === 0 && (
        <p class="empty">
          The two profiles have neither counters nor calls of this kernel in common.
        </p>
      )}
    </div>
  );
}
