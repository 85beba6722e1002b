import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { count, words } from "../format";
import { useProfile } from "../hooks";
import { toProbes } from "../links";
import { Bar, Select, Switch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { sortIn } from "../parts/grid_state";
import { CutTable, Prose } from "../parts/notices";
import { Source } from "../parts/source";
import { choiceIn, numberIn, useView } from "../view";
import { figureId, pivot, type ProbeValue, type Subject, type Tally } from "./pivot";
import "./probes.css";
import { addWastedSectors, probeCures, WASTES } from "./waste";

const BY = { line: "Line", opcode: "Opcode", warp: "Warp", block: "Block", sm: "SM" };
type By = keyof typeof BY;

function tableOf(by: By): `probe_${"lines" | "opcodes" | "units"}` {
  return by === "line" || by === "opcode" ? `probe_${by}s` : "probe_units";
}

function isWaste(figure: string): boolean {
  return Object.values(WASTES).includes(figure);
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

/** With its probe's name, if another probe has a figure of that name. */
function figureTitle(id: string, all: string[]): string {
  const figure = id.slice(id.indexOf(": "));
  return words(all.some((other) => other !== id && other.endsWith(figure)) ? id : figure.slice(2));
}

function figureColumn(id: string, title: string, subjects: Subject[]): Column<Subject> {
  const tallies = subjects.flatMap((subject) => subject.figures.get(id) ?? []);
  const most = tallies.reduce((largest, { sum }) => Math.max(largest, sum), 0);
  const last = tallies.reduce((largest, { buckets }) => Math.max(largest, ...buckets.keys()), -1);
  return {
    id,
    title,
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
  const kernels = [
    ...new Set([...probeCures(tables), ...tables.rows("probe_totals")].map((row) => row.kernel!)),
  ];
  const wanted = profile.function(numberIn(view, "kernel") ?? -1).name;
  const kernel = kernels.includes(wanted) ? wanted : kernels[0]!;
  const valuesBy = (by: By): ProbeValue[] =>
    tables.matching(tableOf(by), "kernel", kernel).filter(({ per = by }: ProbeValue) => per === by);
  const ways = useMemo(
    () => (Object.keys(BY) as By[]).filter((by) => valuesBy(by).length > 0),
    [kernel],
  );
  const cures = probeCures(tables, kernel);
  const cure = cures.find(({ kind }) => kind === view.get("cure")) ?? cures[0];
  const first =
    cure?.kind === "uneven_blocks" && ways.includes("block") ? "block" : (ways[0] ?? "line");
  const by = choiceIn(view, "by", [first, ...ways]);
  const { subjects, columns } = useMemo(() => {
    const values = valuesBy(by);
    const rows = pivot(values);
    rows.forEach(addWastedSectors);
    const name: Column<Subject> = {
      id: "name",
      title: BY[by],
      text: true,
      value: (row) => row.name,
    };
    const ids = [
      ...new Set([...values.map(figureId), ...rows.flatMap((row) => [...row.figures.keys()])]),
    ];
    // The wastes come first, since they are what is looked for.
    ids.sort((a, b) => Number(isWaste(b)) - Number(isWaste(a)));
    const figures = ids.map((id) => figureColumn(id, figureTitle(id, ids), rows));
    return { subjects: rows, columns: [name, ...figures] };
  }, [kernel, by]);

  const figures = columns.slice(1);
  const leading = figures.find(({ id }) => id === WASTES[cure?.kind ?? ""]) ?? figures[0];
  const sort = sortIn(
    view,
    "Probes",
    figures.map(({ id }) => id),
  );
  const sorted = figures.find(({ id }) => id === sort?.replace(/^-/, "")) ?? leading;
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
          value={kernel}
          choices={kernels.map((name) => [name, profile.short(name)])}
          onChoose={(name) => go(toProbes(profile, name))}
        />
        <Switch
          label="By"
          value={by}
          choices={ways.map((way) => [way, BY[way]])}
          onChoose={(way) => adjust({ by: way, sort: "" })}
        />
        <CutTable name={tableOf(by)} />
        {cures.length > 1 && (
          <Switch
            label="Cure"
            value={cure!.kind}
            choices={cures.map(({ kind }) => [kind, words(kind)])}
            onChoose={(kind) => adjust(toProbes(profile, kernel, kind))}
          />
        )}
        {cure && (
          <p class="notice">
            <Prose text={cure.text} />
          </p>
        )}
      </div>
      <section class="panel">
        <Grid
          key={`${kernel} ${by}`}
          label="Probes"
          rows={subjects}
          columns={columns}
          sort={`-${leading?.id}`}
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
