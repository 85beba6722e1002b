import type { JSX } from "preact";
import type { OperatorsRow } from "../data/schema";
import { matches, place } from "../format";
import { useProfile } from "../hooks";
import { toTimeline } from "../links";
import { Link, Search, Switch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { KernelLinks } from "../parts/kernel_links";
import { CutTable } from "../parts/notices";
import { choiceIn, numberIn, useView } from "../view";
import { CLASSES, LINES, MEMORY, MODULES, OPERATORS } from "./columns";
import "./python.css";

const TITLES = {
  python_lines: "Lines",
  operators: "Operators",
  modules: "Modules",
  kernel_classes: "Classes",
  memory_lines: "Memory at the peak",
};
type Listed = keyof typeof TITLES;

interface ListProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  search?: string;
  chosen?: Row;
  onChoose?: (row: Row) => void;
}

function List<Row>({
  label,
  rows,
  columns,
  search = "",
  chosen,
  onChoose,
}: ListProps<Row>): JSX.Element {
  const places = new Map(rows.map((row, at) => [row, String(at)]));
  const texts = (row: Row): string =>
    columns.map((column) => (column.text ? column.value(row) : "")).join(" ");
  return (
    <Grid
      {...{ label, columns }}
      rows={rows.filter((row) => matches(texts(row), search))}
      keyOf={(row) => places.get(row)!}
      selected={onChoose && ((row) => row === chosen)}
      anchor={chosen}
      onSelect={onChoose}
    />
  );
}

/** Leads from an operator to its heaviest kernel. */
function OperatorKernel({ row }: { row: OperatorsRow }): JSX.Element {
  const name = useProfile().short(row.kernel);
  return (
    <div class="heading">
      <span class="clipped" title={row.kernel}>
        <span class="faint">{row.operator} runs mostly</span> {name}
      </span>
      <Link to={{ ...toTimeline(), search: name }} class="button">
        Timeline
      </Link>
      <KernelLinks kernel={row.kernel} />
    </div>
  );
}

/** The GPU's time and memory, by the parts of the Python program that they come from. */
export function PythonPage(): JSX.Element {
  const { tables } = useProfile();
  const { view, adjust } = useView();
  const offered = (Object.keys(TITLES) as Listed[]).filter((name) => tables.has(name));
  const listed = choiceIn(view, "list", offered);
  const search = view.get("search") ?? "";
  const lines = tables.rows("python_lines");
  const line =
    lines.find((row) => row.file === view.get("file") && row.line === numberIn(view, "line")) ??
    lines[0]!;
  const all = tables.rows("operators");
  const operators =
    listed === "operators"
      ? all
      : all.filter((row) => row.file === line.file && row.line === line.line);
  const operator =
    operators.find((row) => row === all[numberIn(view, "operator") ?? -1]) ?? operators[0];
  const ofOperators = {
    rows: operators,
    columns: OPERATORS,
    chosen: operator,
    onChoose: (row: OperatorsRow) => adjust({ operator: all.indexOf(row) }),
  };
  const common = { label: TITLES[listed], search };
  const lists = {
    python_lines: (
      <List
        {...common}
        rows={lines}
        columns={LINES}
        chosen={line}
        onChoose={(row) => adjust({ file: row.file, line: row.line })}
      />
    ),
    operators: <List {...common} {...ofOperators} />,
    modules: <List {...common} rows={tables.rows("modules")} columns={MODULES} />,
    kernel_classes: <List {...common} rows={tables.rows("kernel_classes")} columns={CLASSES} />,
    memory_lines: <List {...common} rows={tables.rows("memory_lines")} columns={MEMORY} />,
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
      <section key={listed} class="panel">
        {lists[listed]}
        {listed === "operators" && operator && <OperatorKernel row={operator} />}
      </section>
      {listed === "python_lines" && (
        <section key={`${line.file}:${line.line}`} class="panel">
          <div class="heading">
            <h2 class="clipped">Operators that are used most at {place(line)}</h2>
          </div>
          {operator ? (
            <>
              <List label="Operators of the line" {...ofOperators} />
              <OperatorKernel row={operator} />
            </>
          ) : (
            <p class="empty">Other lines use its operators more.</p>
          )}
        </section>
      )}
    </div>
  );
}
