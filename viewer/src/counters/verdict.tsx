import type { JSX } from "preact";
import type { Profile } from "../data/profile";
import type { CuresRow, VerdictsRow } from "../data/schema";
import { count, duration, UNKNOWN, words } from "../format";
import { useProfile } from "../hooks";
import { Bar } from "../parts/controls";
import type { Column } from "../parts/grid";
import "./counters.css";

export function VerdictBadge({ verdict }: { verdict: string }): JSX.Element {
  return (
    <span class="badge verdict" data-verdict={verdict}>
      {verdict}
    </span>
  );
}

export function Gain({ gain, basis }: Pick<CuresRow, "gain" | "basis">): JSX.Element {
  return (
    <span class="figure" title={`The ${basis} speed-up; gains do not multiply`}>
      {gainText(gain)}
      <small>{basis}</small>
    </span>
  );
}

export function gainText(gain: number): string {
  return `${gain.toFixed(gain < 10 ? 1 : 0)}×`;
}

type Figure = "dram_pct" | "sm_pct" | "occupancy_pct" | "l2_pct" | "l1_pct";

/** A "+" marks a figure that is only a lower bound. */
export function figureText(row: VerdictsRow, id: Figure): string {
  const value = row[id];
  return value === null
    ? UNKNOWN
    : `${value.toFixed(0)}%${id === "sm_pct" && row.sm_may_be_low ? "+" : ""}`;
}

export const FIGURES = [
  ["dram_pct", "DRAM"],
  ["sm_pct", "SM"],
  ["occupancy_pct", "Occupancy"],
] as const;

/** The figures that decided a verdict of the built-in rules. */
function deciding({ verdict, cause }: VerdictsRow): Figure[] {
  if (cause === "occupancy") return ["dram_pct", "sm_pct", "occupancy_pct"];
  if (verdict === "balanced" || verdict === "latency-bound") return ["dram_pct", "sm_pct"];
  if (verdict === "compute-bound") return ["sm_pct"];
  if (cause === "l1" || cause === "shared") return ["l1_pct"];
  return cause === "dram" || cause === "l2" ? [`${cause}_pct`] : [];
}

/** The three figures of every verdict, after a cache's if that decided. */
export function Gauges({ row }: { row: VerdictsRow }): JSX.Element {
  const decided = deciding(row);
  const caches = (
    [
      ["l2_pct", "L2"],
      ["l1_pct", "L1"],
    ] as const
  ).filter(([id]) => decided.includes(id));
  return (
    <>
      {[...caches, ...FIGURES].map(([id, title]) => (
        <div
          key={id}
          class={decided.includes(id) ? "gauge deciding" : "gauge"}
          title={decided.includes(id) ? "This decided the verdict" : undefined}
          style={{ "--share": `${row[id] ?? 0}%` }}
        >
          <strong>{figureText(row, id)}</strong>
          <span class="faint">{title}</span>
        </div>
      ))}
    </>
  );
}

/**
 * A row's time in the whole run. Few launches are measured, so the timeline has the truer time, and
 * a kernel's rows share that as they do the measured one.
 */
function runTime({ tables }: Profile, row: VerdictsRow): number | null {
  if (!tables.has("kernel_times")) return row.total_ns;
  const timed = tables.matching("kernel_times", "kernel", row.kernel)[0];
  const rows = tables.matching("verdicts", "kernel", row.kernel);
  if (!timed || rows.length === 1) return timed?.total_ns ?? null;
  const measured = rows.reduce((sum, other) => sum + (other.total_ns ?? 0), 0);
  return row.total_ns ? (timed.total_ns * row.total_ns) / measured : null;
}

/** Launches of one kernel with different blocks have a row each. */
function ConfigurationName({ row }: { row: VerdictsRow }): JSX.Element {
  const profile = useProfile();
  const shared = profile.tables.matching("verdicts", "kernel", row.kernel).length > 1;
  return (
    <span title={row.kernel}>
      {profile.short(row.kernel)}{" "}
      {shared && <span class="faint">{`${row.grid} · ${row.block}`.replaceAll("x1x1", "")}</span>}
    </span>
  );
}

export function verdictColumns(profile: Profile): Column<VerdictsRow>[] {
  const times = new Map(profile.tables.rows("verdicts").map((row) => [row, runTime(profile, row)]));
  const longest = [...times.values()].reduce((most: number, ns) => Math.max(most, ns ?? 0), 0);
  return [
    {
      id: "kernel",
      title: "Kernel",
      text: true,
      value: (row) => row.kernel,
      show: (row) => <ConfigurationName row={row} />,
    },
    {
      id: "time",
      title: "Time",
      help: profile.tables.has("kernel_times")
        ? "Of all its launches on the timeline"
        : "Of its measured launches",
      value: (row) => times.get(row)!,
      show: (row) => <Bar share={(times.get(row) ?? 0) / longest}>{duration(times.get(row)!)}</Bar>,
    },
    {
      id: "verdict",
      title: "Verdict",
      text: true,
      value: (row) => row.verdict,
      show: (row) => <VerdictBadge verdict={row.verdict} />,
    },
    ...FIGURES.map(([id, title]): Column<VerdictsRow> => ({
      id,
      title,
      value: (row) => row[id],
      show: (row) => <Bar share={(row[id] ?? 0) / 100}>{figureText(row, id)}</Bar>,
    })),
    {
      id: "launches",
      title: "Measured",
      help: "The launches whose counters were measured",
      value: (row) => row.launches,
      show: (row) => count(row.launches),
    },
    {
      id: "cure",
      title: "First cure",
      text: true,
      value: (row) => row.first_cure,
      show: (row) =>
        row.healthy ? <span class="badge good">healthy</span> : words(row.first_cure ?? UNKNOWN),
    },
    {
      id: "gain",
      title: "Gain",
      help: "Of the first cure",
      value: (row) => row.gain,
      show: (row) => row.gain !== null && gainText(row.gain),
    },
  ];
}
