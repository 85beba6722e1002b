import type { JSX } from "preact";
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

/** A rule's sentence, which may have `code` in it. */
export function Prose({ text }: { text: string }): JSX.Element {
  return (
    <>{text.split("`").map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part))}</>
  );
}

export function gainText(gain: number): string {
  return `${gain.toFixed(gain < 10 ? 1 : 0)}×`;
}

/** A "+" marks a figure that is only a lower bound. */
export function figureText(row: VerdictsRow, id: "dram_pct" | "sm_pct" | "occupancy_pct"): string {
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

export function verdictColumns(rows: VerdictsRow[]): Column<VerdictsRow>[] {
  const longest = rows.reduce((most, row) => Math.max(most, row.total_ns ?? 0), 0);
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
      help: "Of all its launches",
      value: (row) => row.total_ns,
      show: (row) => <Bar share={(row.total_ns ?? 0) / longest}>{duration(row.total_ns)}</Bar>,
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
      title: "Launches",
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
      help: "An estimate, for ranking",
      value: (row) => row.gain,
      show: (row) => row.gain !== null && gainText(row.gain),
    },
  ];
}
