import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Profile } from "../data/profile";
import { count, duration, ownName, place } from "../format";
import { useProfile } from "../hooks";
import { Bar, Switch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { choiceIn, useView } from "../view";
import type { Launch } from "./launch";
import type { Selection } from "./selection";
import { toContext } from "./tree_link";

const SUMS = { functions: "Functions", lines: "Lines" };

interface Total {
  key: string;
  name: string;
  title: string;
  ns: number;
  calls: number;
  /** The calling context in which the thread ran longest. */
  busiest: number;
}

/** A function has its own code's time. A line has that of the calls that it makes. */
function totalsOf(
  profile: Profile,
  launch: Launch,
  { warp, lane, calls }: Selection,
  by: keyof typeof SUMS,
): Total[] {
  const running = new Map<number, number>();
  warp.forEachSpan(1 << lane, 0, Infinity, ({ node, start, end }) =>
    running.set(node, (running.get(node) ?? 0) + end - start),
  );
  const totals = new Map<string, Total>();
  const totalAt = (node: number): Total | undefined => {
    const context = launch.nodes[node]!;
    if (by === "lines" && context.file === null) return undefined;
    const code = profile.function(context.function);
    const key = by === "lines" ? `${context.file}:${context.line}` : String(code.id);
    const [name, title] = by === "lines" ? [place(context), key] : [ownName(code.short), code.name];
    if (!totals.has(key)) totals.set(key, { key, name, title, ns: 0, calls: 0, busiest: node });
    return totals.get(key);
  };
  for (const [node, ns] of [...running].sort(([, a], [, b]) => b - a)) {
    // Under recursion, a line counts once.
    for (const total of new Set((by === "lines" ? launch.path(node) : [node]).map(totalAt)))
      if (total) total.ns += ns;
  }
  for (const { node } of calls.slice(1).flat()) {
    const total = totalAt(node);
    if (total) total.calls++;
  }
  return [...totals.values()];
}

/** Where the selected thread's running time went. */
export function ThreadTotals({
  launch,
  selection,
}: {
  launch: Launch;
  selection: Selection;
}): JSX.Element {
  const profile = useProfile();
  const { view, adjust, go } = useView();
  const by = choiceIn(view, "sum", ["functions", "lines"]);
  const { warp } = selection;
  const rows = useMemo(() => totalsOf(profile, launch, selection, by), [selection, by]);
  const longest = rows.reduce((most, row) => Math.max(most, row.ns), 0);
  const columns: Column<Total>[] = [
    {
      id: "name",
      title: by === "lines" ? "Call at" : "Function",
      text: true,
      value: (row) => row.title,
      show: (row) => <span title={row.title}>{row.name}</span>,
    },
    {
      id: "time",
      title: "Running",
      help: by === "lines" ? "In the calls that this line makes" : "Without callees",
      value: (row) => row.ns,
      show: (row) => <Bar share={row.ns / longest}>{duration(row.ns)}</Bar>,
    },
    {
      id: "calls",
      title: "Calls",
      value: (row) => row.calls,
      show: (row) => row.calls > 0 && count(row.calls),
    },
  ];
  const lack =
    warp.grain > 0
      ? "This page sums calls by warp, so it has no totals of one thread."
      : rows.length === 0 &&
        (by === "lines"
          ? "It makes no call whose line is known."
          : "It ran too briefly to be timed.");
  return (
    <section class="panel thread-totals clickable">
      <div class="heading">
        <Switch
          label={warp.whole ? "This thread" : "A part of it"}
          value={by}
          choices={Object.entries(SUMS)}
          onChoose={(sum) => adjust({ sum })}
        />
      </div>
      {lack ? (
        <p class="empty">{lack}</p>
      ) : (
        <Grid
          label="Thread totals"
          {...{ rows, columns }}
          sort="-time"
          keyOf={(row) => row.key}
          onClick={(row) => go(toContext(profile, launch, row.busiest))}
        />
      )}
    </section>
  );
}
