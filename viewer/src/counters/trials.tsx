import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { TrialsRow, VerdictsRow } from "../data/schema";
import { duration, words } from "../format";
import { useProfile } from "../hooks";
import { type Column, Grid } from "../parts/grid";
import { Prose } from "../parts/notices";
import { useView } from "../view";

function speedUp({ original_ns, changed_ns }: TrialsRow): number | null {
  return original_ns && changed_ns ? original_ns / changed_ns : null;
}

const COLUMNS: Column<TrialsRow>[] = [
  {
    id: "trial",
    title: "Trial",
    text: true,
    value: (row) => row.trial,
    show: (row) => (
      <span title={row.failure ?? undefined}>
        {words(row.trial)}{" "}
        {row.failure && (
          <span class="faint">
            <Prose text={row.failure} />
          </span>
        )}
      </span>
    ),
  },
  {
    id: "original",
    title: "As it is",
    value: (row) => row.original_ns,
    show: (row) => duration(row.original_ns),
  },
  {
    id: "changed",
    title: "Changed",
    value: (row) => row.changed_ns,
    show: (row) => duration(row.changed_ns),
  },
  {
    id: "speed_up",
    title: "Speed-up",
    value: speedUp,
    show: (row) => speedUp(row) !== null && `${speedUp(row)!.toFixed(2)}×`,
  },
];

/** The changed versions that `explain` timed, from which the measured gains come. */
export function Trials({ row }: { row: VerdictsRow }): JSX.Element | null {
  const { tables } = useProfile();
  const { view } = useView();
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (view.get("part") === "trials") box.current?.scrollIntoView({ block: "nearest" });
  }, [view.get("part")]);
  const trials = tables.matching("trials", "kernel", row.kernel);
  const replay = tables
    .matching("replays", "kernel", row.kernel)
    .find(({ grid, block }) => grid === row.grid && block === row.block);
  if (!replay || trials.length === 0) return null;
  return (
    <section ref={box} class="panel wide" aria-label="Trials">
      <div class="padded">
        <h2>Trials</h2>
        <p class="faint">
          A replay of one launch takes {duration(replay.median_ns)}. A trial changes it to show what
          a cost is worth.
        </p>
      </div>
      <Grid
        label="Trials"
        rows={trials}
        columns={COLUMNS}
        sort="-speed_up"
        keyOf={({ trial }) => trial}
      />
    </section>
  );
}
