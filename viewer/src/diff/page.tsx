import type { JSX } from "preact";
import { useProfile } from "../hooks";
import { Grid } from "../parts/grid";
import { CutTable, Notes } from "../parts/notices";
import { numberIn, useView } from "../view";
import { kernelColumns, OPERATOR_COLUMNS, TOTAL_COLUMNS } from "./columns";
import "./diff.css";
import { Pair } from "./pair";

export function DiffPage(): JSX.Element {
  const profile = useProfile();
  const { tables } = profile;
  const { view, adjust } = useView();
  const kernels = tables.rows("diff_kernels");
  const chosen = kernels[numberIn(view, "pair") ?? 0] ?? kernels[0]!;

  return (
    <div class="diff">
      <div>
        <h2>
          {profile.run.baseline} <span class="faint">(old) against</span> {profile.run.name}{" "}
          <span class="faint">(new)</span>
        </h2>
        <Notes kinds={["diff"]} />
        <CutTable name="diff_metrics" />
        <CutTable name="diff_tree" />
      </div>
      {tables.has("diff_totals") && (
        <section class="panel">
          <Grid
            label="Totals"
            rows={tables.rows("diff_totals")}
            columns={TOTAL_COLUMNS}
            keyOf={(row) => row.total}
          />
        </section>
      )}
      {tables.has("diff_operators") && (
        <section class="panel short">
          <Grid
            label="Operators"
            rows={tables.rows("diff_operators")}
            columns={OPERATOR_COLUMNS}
            keyOf={(row) => row.operator}
          />
        </section>
      )}
      <section class="panel short clickable">
        <Grid
          label="Kernels"
          rows={kernels}
          columns={kernelColumns(kernels)}
          keyOf={(row) => row.kernel}
          selected={(row) => row === chosen}
          onSelect={(row) => adjust({ pair: kernels.indexOf(row), old: "", new: "" })}
        />
      </section>
      <Pair row={kernels.indexOf(chosen)} />
    </div>
  );
}
