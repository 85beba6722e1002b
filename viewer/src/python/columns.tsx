import type { Place } from "../data/rows";
import type {
  KernelClassesRow,
  MemoryLinesRow,
  ModulesRow,
  OperatorsRow,
  PythonLinesRow,
} from "../data/schema";
import { count, duration, percent, place, scaled } from "../format";
import { Bar } from "../parts/controls";
import type { Column } from "../parts/grid";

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

export const LINES: Column<PythonLinesRow>[] = [
  line(),
  text("function", "Function", (row) => row.function),
  text("operator", "Heaviest operator", (row) => row.operator),
  ...work<PythonLinesRow>(),
];

export const OPERATORS: Column<OperatorsRow>[] = [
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

export const MODULES: Column<ModulesRow>[] = [
  text("module", "Module", (row) => row.module),
  text("class", "Class", (row) => row.class),
  ...work<ModulesRow>(),
];

export const CLASSES: Column<KernelClassesRow>[] = [
  text("class", "Class", (row) => row.class),
  ...work<KernelClassesRow>(),
];

export const MEMORY: Column<MemoryLinesRow>[] = [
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
