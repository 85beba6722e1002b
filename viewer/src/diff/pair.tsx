import type { JSX } from "preact";
import type { Note } from "../data/rows";
import type { DiffKernelsRow, DiffTreeRow } from "../data/schema";
import type { Tables } from "../data/tables";
import { matches } from "../format";
import { useLatest, useProfile } from "../hooks";
import { Search, Select } from "../parts/controls";
import { Grid } from "../parts/grid";
import { Problem, Prose } from "../parts/notices";
import { numberIn, useView } from "../view";
import { CALL_COLUMNS, kernelColumns, METRIC_COLUMNS } from "./columns";

function Differences({
  tables,
  kernel,
  pair,
}: {
  tables: Tables;
  kernel: string;
  pair: string;
}): JSX.Element {
  const search = useView().view.get("search") ?? "";
  const metrics = tables.matching("diff_metrics", "kernel", kernel);
  const calls = tables.matching("diff_tree", "kernel", kernel);
  const calleesOf = (node: number | null): DiffTreeRow[] =>
    calls.filter((call) => call.parent === node);
  return (
    <>
      {metrics.length > 0 && (
        <section class="panel">
          <div class="heading">
            <h2 class="clipped">Counters, by how far they moved</h2>
            <Search what="counters" />
          </div>
          <Grid
            label="Counters"
            rows={metrics.filter((row) => matches(`${row.label} ${row.metric}`, search))}
            columns={METRIC_COLUMNS}
            sort="-metric_change"
            keyOf={(row) => row.metric}
          />
        </section>
      )}
      {calls.length > 0 && (
        <section class="panel">
          <Grid
            label="Calls"
            tree={pair}
            rows={calleesOf(null)}
            columns={CALL_COLUMNS}
            keyOf={(row) => String(row.node)}
            childrenOf={(row) => calleesOf(row.node)}
            startsUnfolded={() => true}
          />
        </section>
      )}
      {metrics.length + calls.length === 0 && (
        <p class="empty">The two kernels have neither counters nor calls in common.</p>
      )}
    </>
  );
}

/** What the comparison's own list does not say of a pair that the user made. */
function ChosenPair({ tables }: { tables: Tables }): JSX.Element {
  const rows = tables.rows("diff_kernels");
  const known = new Set(
    useProfile()
      .tables.rows<Note>("notes")
      .map(({ text }) => text),
  );
  return (
    <>
      {tables.rows<Note>("notes").map(
        ({ text }) =>
          !known.has(text) && (
            <p key={text} class="notice">
              <Prose text={text} />
            </p>
          ),
      )}
      <section class="panel">
        <Grid
          label="Chosen pair"
          rows={rows}
          columns={kernelColumns(rows)}
          keyOf={(row) => row.kernel}
        />
      </section>
    </>
  );
}

/** One row of "diff_kernels" in detail. The user may take either side from another row. */
export function Pair({ row }: { row: number }): JSX.Element {
  const profile = useProfile();
  const { view, adjust } = useView();
  const kernels = profile.tables.rows("diff_kernels");
  const nameOn = (side: "old" | "new", kernel?: DiffKernelsRow): string | null | undefined =>
    side === "old" ? kernel?.old_kernel : kernel?.status === "gone" ? null : kernel?.kernel;
  const sides = (["old", "new"] as const).map((side) => ({
    side,
    row: [numberIn(view, side) ?? row, row].find((at) => nameOn(side, kernels[at])),
  }));
  const [oldRow, newRow] = sides.map((each) => each.row);
  const isWhole = oldRow !== undefined && newRow !== undefined;
  const pair = `${oldRow} ${newRow}`;
  const { value, error, busy } = useLatest(
    async () => (isWhole && oldRow !== newRow ? profile.backend.pair(oldRow, newRow) : undefined),
    pair,
  );
  return (
    <>
      <div class="toolbar" aria-busy={busy}>
        {sides.map(({ side, row: at }) => (
          <Select
            key={side}
            label={side === "old" ? "Old kernel" : "New kernel"}
            value={String(at ?? "")}
            choices={[
              ...(at === undefined ? [["", "Choose one to compare"] as const] : []),
              ...kernels.flatMap((kernel, place) =>
                nameOn(side, kernel)
                  ? [[String(place), profile.short(nameOn(side, kernel)!)] as const]
                  : [],
              ),
            ]}
            onChoose={(place) => adjust({ [side]: place })}
          />
        ))}
      </div>
      {!busy && error && <Problem text={error} />}
      {!busy && value && <ChosenPair tables={value} />}
      {!busy && !error && isWhole && (
        <Differences
          key={pair}
          tables={value ?? profile.tables}
          kernel={kernels[newRow]!.kernel}
          pair={pair}
        />
      )}
    </>
  );
}
