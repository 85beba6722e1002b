import type { JSX } from "preact";
import type { Place } from "../data/rows";
import type {
  KernelClassesRow,
  MemoryLinesRow,
  ModulesRow,
  OperatorsRow,
  PythonLinesRow,
} from "../data/schema";
import { count, duration, matches, percent, place, scaled } from "../format";
import { useProfile } from "../hooks";
import { Bar, Search, Switch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable } from "../parts/notices";
import { choiceIn, useView } from "../view";
import "./python.css";

const TITLES = {
  python_lines: "Lines",
  operators: "Operators",
  modules: "Modules",
  kernel_classes: "Classes",
  memory_lines: "Memory at the peak",
};
type Listed = keyof typeof TITLES;

function text<Row>(id: string, title: string, value: (row: Row) => string | null): Column<Row> {
  return {
    id,
    title,
    text: true,
    value,
    show: (row) => (
      <span class="clipped" title={value(row) ?? ""}>
        {value(row)}
      </span>
    ),
  };
}

function line<Row extends Place>(): Column<Row> {
  return {
    ...text<Row>("line", "Line", place),
    show: (row) => <span title={row.file ?? ""}>{place(row)}</span>,
  };
}

function work<Row extends Omit<KernelClassesRow, "class">>(): Column<Row>[] {
  return [
    {
      id: "time",
      title: "GPU time",
      value: (row) => row.gpu_ns,
      show: (row) => <Bar share={row.share ?? 0}>{duration(row.gpu_ns)}</Bar>,
    },
    {
      id: "backward",
      title: "Backward",
      help: "The backward pass's part of that time",
      value: (row) => row.backward_ns / row.gpu_ns,
      show: (row) => percent(row.backward_ns / row.gpu_ns),
    },
    {
      id: "launches",
      title: "Launches",
      value: (row) => row.launches,
      show: (row) => count(row.launches),
    },
  ];
}

const LINES: Column<PythonLinesRow>[] = [
  line(),
  text("function", "Function", (row) => row.function),
  text("operator", "Heaviest operator", (row) => row.operator),
  ...work<PythonLinesRow>(),
];

const OPERATORS: Column<OperatorsRow>[] = [
  text("operator", "Operator", (row) => (row.autotuning ? "(autotuning) " : "") + row.operator),
  text("inputs", "Inputs", (row) => row.inputs),
  text("line", "Line", (row) => row.fuses ?? place(row)),
  ...work<OperatorsRow>(),
  {
    id: "rate",
    title: "Rate",
    value: (row) => row.flops_per_s,
    show: (row) => !!row.flops_per_s && scaled(row.flops_per_s, "FLOP/s"),
  },
  {
    id: "roof",
    title: "Of its roof",
    value: (row) => row.roof_share,
    show: (row) => row.roof !== null && `${percent(row.roof_share)} ${row.roof}`,
  },
];

const MODULES: Column<ModulesRow>[] = [
  text("module", "Module", (row) => row.module),
  text("class", "Class", (row) => row.class),
  ...work<ModulesRow>(),
];

const CLASSES: Column<KernelClassesRow>[] = [
  text("class", "Class", (row) => row.class),
  ...work<KernelClassesRow>(),
];

const MEMORY: Column<MemoryLinesRow>[] = [
  text(
    "allocator",
    "Allocator",
    (row) => `${row.allocator}, GPU ${row.gpu}, process ${row.process}`,
  ),
  line(),
  text("function", "Function", (row) =>
    row.blocks === null
      ? "(before the recording)"
      : (row.function ?? "") + (row.backward ? ", backward" : ""),
  ),
  text("operator", "Operator", (row) => row.operator),
  { id: "size", title: "Size", value: (row) => row.bytes, show: (row) => scaled(row.bytes, "B") },
];

/** The GPU's time and memory, by the parts of the Python program that they come from. */
export function PythonPage(): JSX.Element {
  const { tables } = useProfile();
  const { view, adjust } = useView();
  const offered = (Object.keys(TITLES) as Listed[]).filter((name) => tables.has(name));
  const listed = choiceIn(view, "list", offered);
  const search = view.get("search") ?? "";
  const grid = <Row,>(rows: Row[], columns: Column<Row>[]): JSX.Element => {
    const places = new Map(rows.map((row, at) => [row, String(at)]));
    const texts = (row: Row): string =>
      columns.map((column) => (column.text ? column.value(row) : "")).join(" ");
    return (
      <Grid
        key={listed}
        label={TITLES[listed]}
        rows={rows.filter((row) => matches(texts(row), search))}
        columns={columns}
        keyOf={(row) => places.get(row)!}
      />
    );
  };
  const grids = {
    python_lines: () => grid(tables.rows("python_lines"), LINES),
    operators: () => grid(tables.rows("operators"), OPERATORS),
    modules: () => grid(tables.rows("modules"), MODULES),
    kernel_classes: () => grid(tables.rows("kernel_classes"), CLASSES),
    memory_lines: () => grid(tables.rows("memory_lines"), MEMORY),
  };
  return (
    <div class="python">
      <div class="toolbar">
        <Switch
          label="By"
          value={listed}
          choices={offered.map((name) => [name, TITLES[name]])}
          onChoose={(choice) => adjust({ list: choice, sort: "" })}
        />
        <Search what="rows" />
        <CutTable name={listed} />
      </div>
      <section class="panel">{grids[listed]()}</section>
    </div>
  );
}
