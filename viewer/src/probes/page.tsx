import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { count, words } from "../format";
import { useProfile } from "../hooks";
import { Bar, Select, Switch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable } from "../parts/notices";
import { Source } from "../parts/source";
import { choiceIn, numberIn, useView } from "../view";
import { figureId, pivot, type ProbeValue, type Subject, type Tally } from "./pivot";
import "./probes.css";

const BY = { line: "Line", opcode: "Opcode", warp: "Warp", block: "Block", sm: "SM" };
type By = keyof typeof BY;

function tableOf(by: By): `probe_${"lines" | "opcodes" | "units"}` {
  return by === "line" || by === "opcode" ? `probe_${by}s` : "probe_units";
}

function Histogram({ buckets, last }: Tally & { last: number }): JSX.Element {
  const most = Math.max(...buckets.values());
  return (
    <svg class="histogram" viewBox={`0 0 ${last + 1} 1`} preserveAspectRatio="none">
      {[...buckets].map(([bucket, value]) => (
        <rect key={bucket} x={bucket} y={1 - value / most} width="1" height="1">
          <title>{`${bucket}: ${count(value)}`}</title>
        </rect>
      ))}
    </svg>
  );
}

function figureColumn(id: string, subjects: Subject[]): Column<Subject> {
  const tallies = subjects.flatMap((subject) => subject.figures.get(id) ?? []);
  const most = tallies.reduce((largest, { sum }) => Math.max(largest, sum), 0);
  const last = tallies.reduce((largest, { buckets }) => Math.max(largest, ...buckets.keys()), -1);
  return {
    id,
    title: words(id.slice(id.indexOf(": ") + 2)),
    help: id,
    value: (subject) => subject.figures.get(id)?.sum ?? 0,
    show({ figures }) {
      const tally = figures.get(id);
      return (
        tally && (
          <Bar share={tally.sum / most}>
            {last >= 0 && <Histogram {...tally} last={last} />}
            {count(tally.sum)}
          </Bar>
        )
      );
    },
  };
}

/** The figures of all probes side by side, with the source. */
export function ProbesPage(): JSX.Element {
  const profile = useProfile();
  const { tables } = profile;
  const { view, adjust, go } = useView();
  const kernels = [...new Set(tables.rows("probe_totals").map((row) => row.kernel))];
  const wanted = profile.function(numberIn(view, "kernel") ?? -1).name;
  const kernel = kernels.includes(wanted) ? wanted : kernels[0]!;
  const valuesBy = (by: By): ProbeValue[] =>
    tables.matching(tableOf(by), "kernel", kernel).filter(({ per = by }: ProbeValue) => per === by);
  const ways = useMemo(
    () => (Object.keys(BY) as By[]).filter((by) => valuesBy(by).length > 0),
    [kernel],
  );
  const by = choiceIn(view, "by", ways.length > 0 ? ways : ["line"]);
  const { subjects, columns } = useMemo(() => {
    const values = valuesBy(by);
    const rows = pivot(values);
    const name: Column<Subject> = {
      id: "name",
      title: BY[by],
      text: true,
      value: (row) => row.name,
    };
    const figures = [...new Set(values.map(figureId))].map((id) => figureColumn(id, rows));
    return { subjects: rows, columns: [name, ...figures] };
  }, [kernel, by]);

  const sorted = columns.slice(1).find(({ id }) => view.get("sort")?.endsWith(id)) ?? columns[1];
  const weight = (subject: Subject): number => Number(sorted!.value(subject));
  const chosen =
    subjects.find(
      ({ file, line }) => file === view.get("file") && line === numberIn(view, "line"),
    ) ?? subjects.filter(({ file }) => file !== null).sort((a, b) => weight(b) - weight(a))[0];
  const inFile = subjects.filter(({ file }) => chosen && file === chosen.file);

  return (
    <div class={chosen ? "probes with-source" : "probes"}>
      <div class="toolbar">
        <Select
          label="Kernel"
          value={String(profile.named(kernel)?.id)}
          choices={kernels.map((name) => [String(profile.named(name)?.id), profile.short(name)])}
          onChoose={(id) => go({ kernel: id, file: "", line: "" })}
        />
        <Switch
          label="By"
          value={by}
          choices={ways.map((way) => [way, BY[way]])}
          onChoose={(way) => adjust({ by: way, sort: "" })}
        />
        <CutTable name={tableOf(by)} />
      </div>
      <section class="panel">
        <Grid
          key={`${kernel} ${by}`}
          label="Probes"
          rows={subjects}
          columns={columns}
          sort={`-${columns[1]?.id}`}
          keyOf={(subject) => subject.key}
          selected={(subject) => subject === chosen}
          onSelect={({ file, line }) => adjust({ file: file ?? "", line: line ?? "" })}
        />
      </section>
      {chosen && (
        <Source
          at={chosen}
          marks={new Map(inFile.map((subject) => [subject.line!, sorted!.show!(subject)]))}
          onClick={(line) => adjust({ file: chosen.file!, line })}
        />
      )}
    </div>
  );
}
