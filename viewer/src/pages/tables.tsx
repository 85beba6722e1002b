import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Cell } from "../data/tables";
import { count, counted, matches, real, UNKNOWN } from "../format";
import { useProfile } from "../hooks";
import { Search, Select } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable } from "../parts/notices";
import { choiceIn, useView } from "../view";

type Row = { key: string; cells: Record<string, Cell> };

/** Any table of the report, as it is. */
export function TablesPage(): JSX.Element {
  const profile = useProfile();
  const { view, go } = useView();
  const names = profile.tables.names();
  const name = choiceIn(view, "table", names);
  const search = view.get("search") ?? "";
  const table = profile.tables.table(name);

  const rows = useMemo(
    () =>
      table.rows.flatMap((cells, at) =>
        !search || matches(Object.values(cells).join(" "), search)
          ? { key: String(at), cells }
          : [],
      ),
    [table, search],
  );
  const columns = useMemo(() => {
    const show = (cell: Cell = null): JSX.Element | string => {
      if (typeof cell === "number") return Number.isInteger(cell) ? count(cell) : real(cell);
      return typeof cell === "string" ? (
        <span title={cell}>{profile.short(cell)}</span>
      ) : (
        String(cell ?? UNKNOWN)
      );
    };
    return table.columns.map((id, at): Column<Row> => ({
      id,
      title: id,
      help: table.help?.[at],
      text: table.rows.some((cells) => typeof cells[id] === "string"),
      value: ({ cells: { [id]: cell = null } }) =>
        typeof cell === "boolean" ? Number(cell) : cell,
      show: ({ cells }) => show(cells[id]),
    }));
  }, [table]);

  return (
    <div class="listing">
      <div class="toolbar">
        <Select
          label="Table"
          value={name}
          choices={names.map((choice) => [choice, choice])}
          onChoose={(choice) => go({ table: choice, sort: "", search: "" })}
        />
        <Search what="rows" />
        <span class="faint" title={table.meaning}>
          {counted(rows.length, "row")}, as in{" "}
          <code>
            warpglass{" "}
            {name.startsWith("diff_") ? "diff --json" : `export --format csv --table ${name}`}
          </code>
        </span>
        <CutTable name={name} />
      </div>
      <section class="panel">
        <Grid key={name} label={name} rows={rows} columns={columns} keyOf={(row) => row.key} />
      </section>
    </div>
  );
}
