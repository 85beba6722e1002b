import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Profile } from "../data/profile";
import type { Cell } from "../data/tables";
import { count, counted, matches, real, UNKNOWN, unquoted } from "../format";
import { useProfile } from "../hooks";
import { Search, Select } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable, Prose } from "../parts/notices";
import { choiceIn, useView } from "../view";

type Row = { key: string; cells: Record<string, Cell>; text?: string };

// These numbers name a thing, and so get no separators.
const IDS = new Set(
  `address arch block bucket context correlation gpu graph id last_wave launch line node offset
  ordinal parent pid process rank slowest_process slowest_rank sm step stream thread unit waits_for
  wave`.split(/\s+/),
);

const SENTENCES = new Set(["text", "evidence", "advice", "note", "cause", "failure", "declined"]);

function cellText(profile: Profile, column: string, cell: Cell = null): string {
  if (typeof cell === "string") return profile.short(cell);
  if (typeof cell !== "number" || IDS.has(column)) return String(cell ?? UNKNOWN);
  return Number.isInteger(cell) ? count(cell) : real(cell);
}

/** Any table of the report, as it is. */
export function TablesPage(): JSX.Element {
  const profile = useProfile();
  const { view, go } = useView();
  const names = profile.tables.names();
  const name = choiceIn(view, "table", names);
  const search = view.get("search") ?? "";
  const table = profile.tables.table(name);

  const rows = useMemo(
    () => table.rows.map((cells, at): Row => ({ key: String(at), cells })),
    [table],
  );
  const found = useMemo(() => {
    // As it is shown, and as it is exported.
    const textOf = ({ cells }: Row): string =>
      table.columns.map((id) => `${cellText(profile, id, cells[id])} ${cells[id] ?? ""}`).join(" ");
    return search ? rows.filter((row) => matches((row.text ??= textOf(row)), search)) : rows;
  }, [rows, search]);
  const columns = useMemo(() => {
    return table.columns.map((id, at): Column<Row> => ({
      id,
      title: id,
      help: table.help?.[at],
      text: table.rows.some((cells) => typeof cells[id] === "string"),
      value: ({ cells: { [id]: cell = null } }) =>
        typeof cell === "boolean" ? Number(cell) : cell,
      show: ({ cells: { [id]: cell } }) =>
        typeof cell === "string" ? (
          <span title={cell}>
            {SENTENCES.has(id) ? <Prose text={cell} /> : profile.short(cell)}
          </span>
        ) : (
          cellText(profile, id, cell)
        ),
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
        <span class="faint" title={unquoted(table.meaning ?? "")}>
          {counted(found.length, "row")}, as in{" "}
          <code>
            warpglass{" "}
            {name.startsWith("diff_") ? "diff --json" : `export --format csv --table ${name}`}
          </code>
        </span>
        <CutTable name={name} />
      </div>
      <section class="panel">
        <Grid key={name} label={name} rows={found} columns={columns} keyOf={(row) => row.key} />
      </section>
    </div>
  );
}
