import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { launchKey } from "../data/rows";
import type { LaunchesRow } from "../data/schema";
import { count, counted, duration, instant, matches, UNKNOWN } from "../format";
import { useProfile } from "../hooks";
import { toCounters, toLaunch, toTimeline } from "../links";
import { Bar, Link, Search } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable } from "../parts/notices";
import { type Patch, useView } from "../view";

const SHOWN_ON: Record<string, string> = {
  timeline: "timeline",
  calls: "threads",
  counters: "counters",
  ncu: "counters",
};

export function LaunchesPage(): JSX.Element {
  const profile = useProfile();
  const { view, go } = useView();
  const search = view.get("search") ?? "";
  const all = profile.tables.rows("launches");
  const rows = useMemo(() => all.filter((row) => matches(row.kernel, search)), [search]);
  const destination = (row: LaunchesRow): Patch | undefined => {
    if (row.source === "timeline") {
      return {
        ...toTimeline(row.start_ns, row.start_ns! + row.duration_ns!),
        process: row.process,
      };
    }
    if (row.id !== null) return toCounters(row.id);
    if (!row.records || !profile.backend.hasThreads(launchKey(row))) return undefined;
    return { ...toLaunch(view, launchKey(row)), kernel: profile.named(row.kernel)?.id };
  };

  const columns = useMemo(() => {
    const longest = all.reduce((most, row) => Math.max(most, row.duration_ns ?? 0), 0);
    const number = (
      id: "process" | "context" | "launch" | "threads" | "records",
      title: string,
    ): Column<LaunchesRow> => ({
      id,
      title,
      value: (row) => row[id],
      show: (row) => (id === "threads" || id === "records" ? count(row[id]) : row[id]),
    });
    const varies = (id: "process" | "context" | "source"): boolean =>
      all.some((row) => row[id] !== all[0]![id]);
    const listed: (Column<LaunchesRow> | false)[] = [
      varies("process") && number("process", "Process"),
      varies("context") && number("context", "Context"),
      varies("source") && {
        id: "source",
        title: "Run for",
        text: true,
        value: (row) => row.source,
      },
      number("launch", "Launch"),
      {
        id: "kernel",
        title: "Kernel",
        text: true,
        value: (row) => row.kernel,
        show: (row) => (
          <span title={row.kernel}>
            {profile.short(row.kernel)} {!row.complete && <span class="badge bad">incomplete</span>}
          </span>
        ),
      },
      all.some((row) => row.start_ns !== null) && {
        id: "start",
        title: "Start",
        value: (row) => row.start_ns,
        show: (row) => (row.start_ns === null ? UNKNOWN : instant(row.start_ns, 1000)),
      },
      {
        id: "duration",
        title: "Duration",
        value: (row) => row.duration_ns,
        show: (row) => (
          <Bar share={(row.duration_ns ?? 0) / longest}>{duration(row.duration_ns)}</Bar>
        ),
      },
      { id: "grid", title: "Grid", value: (row) => row.grid },
      { id: "block", title: "Block", value: (row) => row.block },
      number("threads", "Threads"),
      all.some((row) => row.records) && number("records", "Records"),
      {
        id: "open",
        title: "",
        value: () => null,
        show(row) {
          const to = destination(row);
          return to && <Link to={to}>See the {SHOWN_ON[row.source]}</Link>;
        },
      },
    ];
    return listed.filter((column) => column !== false);
  }, []);

  return (
    <div class="listing">
      <div class="toolbar">
        <Search what="kernels" />
        <span class="faint">{counted(rows.length, "launch")}</span>
        <CutTable name="launches" />
      </div>
      <section class="panel">
        <Grid
          label="Launches"
          rows={rows}
          columns={columns}
          keyOf={launchKey}
          onOpen={(row) => go(destination(row) ?? {})}
        />
      </section>
    </div>
  );
}
