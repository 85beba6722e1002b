import type { JSX } from "preact";
import type { PhasesRow } from "../data/schema";
import { count, counted, duration, percent, place } from "../format";
import { useProfile } from "../hooks";
import { toPhases, toThreads } from "../links";
import { Bar, Link, Select, Swatch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable } from "../parts/notices";
import { numberIn, useView } from "../view";
import "./phases.css";

function ownName({ phase }: PhasesRow): string {
  return phase.split(" / ").at(-1)!;
}

function placeOf(row: PhasesRow): string {
  return row.line === null ? row.offsets.split(" ")[0]! : place(row);
}

/** As in the thread view. */
function useColourOf(): (row: PhasesRow) => string {
  const profile = useProfile();
  return (row) => profile.colour(profile.named(ownName(row))?.slot ?? 0);
}

function columnsOf(rows: PhasesRow[], colourOf: (row: PhasesRow) => string): Column<PhasesRow>[] {
  const share = (
    id: "running_share" | "exposed_share",
    title: string,
    help: string,
  ): Column<PhasesRow> => ({
    id,
    title,
    help,
    value: (row) => row[id],
    show: (row) => percent(row[id]),
  });
  const columns: Column<PhasesRow>[] = [
    {
      id: "phase",
      title: "Phase",
      text: true,
      value: (row) => row.phase,
      show: (row) => (
        <span class="name" title={row.offsets}>
          <Swatch colour={colourOf(row)} />
          <span class="clipped">{row.phase}</span>
        </span>
      ),
    },
    {
      id: "share",
      title: "Share",
      help: "Of the role's time",
      value: (row) => row.share,
      show: (row) => <Bar share={row.share}>{percent(row.share)}</Bar>,
    },
    {
      id: "each",
      title: "Each time",
      value: (row) => row.warp_ns / row.entries,
      show: (row) => duration(row.warp_ns / row.entries),
    },
    share("running_share", "Running", "The products that it starts ran for at most this share."),
    share(
      "exposed_share",
      "Exposed",
      "No product is known to have run for this share of the SMs' time.",
    ),
    { id: "ended_by", title: "Ended by", text: true, value: (row) => row.ended_by },
    {
      id: "line",
      title: "Place",
      help: "One of its lines, or else its first offsets in the machine code",
      text: true,
      value: placeOf,
      show: (row) => <span title={row.function ?? undefined}>{placeOf(row)}</span>,
    },
  ];
  return columns.filter(({ value }) => rows.some((row) => value(row) !== null));
}

function Role({ rows }: { rows: PhasesRow[] }): JSX.Element {
  const { tables } = useProfile();
  const colourOf = useColourOf();
  const { kernel, role, warps } = rows[0]!;
  const loops = tables
    .matching("loops", "kernel", kernel)
    .filter((loop) => loop.role === role && loop.iterations !== null);
  return (
    <section>
      <h3>
        Role “{role}”, {counted(warps, "warp")}
      </h3>
      <div class="panel">
        <div class="phase-strip">
          {rows.map((row) => (
            <span
              key={row.id}
              class={row.waits ? "waits" : undefined}
              style={{ width: `${100 * row.share}%`, backgroundColor: colourOf(row) }}
              title={`${percent(row.share)} ${row.phase}`}
            />
          ))}
        </div>
        <Grid
          label={`Phases of ${role}`}
          rows={rows}
          columns={columnsOf(rows, colourOf)}
          sort="-share"
          keyOf={(row) => String(row.id)}
        />
        {loops.map(({ id, loop, warp_ns, iterations, fewest_iterations, most_iterations }) => (
          <p key={id} class="faint padded">
            A warp runs {fewest_iterations !== most_iterations && `${count(fewest_iterations)} to `}
            {counted(most_iterations!, "iteration")} of {loop}, of {duration(warp_ns / iterations!)}{" "}
            each.
          </p>
        ))}
      </div>
    </section>
  );
}

/** Each role's time by phase. */
export function PhasesPage(): JSX.Element {
  const profile = useProfile();
  const { view, go } = useView();
  const kernels = [...new Set(profile.tables.rows("phases").map((row) => row.kernel))];
  const wanted = profile.function(numberIn(view, "kernel") ?? -1).name;
  const kernel = kernels.includes(wanted) ? wanted : kernels[0]!;
  const rows = profile.tables.matching("phases", "kernel", kernel);
  const threads = toThreads(profile, view, kernel);
  return (
    <div class="phases">
      <div class="toolbar">
        <Select
          label="Kernel"
          value={kernel}
          choices={kernels.map((name) => [name, profile.short(name)])}
          onChoose={(name) => go(toPhases(profile, name))}
        />
        {threads && <Link to={threads}>See the threads</Link>}
        <span class="faint">Each strip is in the order of the code, and waits are hatched.</span>
      </div>
      <CutTable name="phases" />
      {[...new Set(rows.map((row) => row.role))].map((role) => (
        <Role key={role} rows={rows.filter((row) => row.role === role)} />
      ))}
    </div>
  );
}
