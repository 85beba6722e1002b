import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useProfile } from "../hooks";
import { toCounters } from "../links";
import { Grid } from "../parts/grid";
import { useView } from "../view";
import { verdictColumns } from "./verdict";

/** Every verdict, for the first page. */
export function VerdictSummary(): JSX.Element {
  const { go } = useView();
  const profile = useProfile();
  const rows = profile.tables.rows("verdicts");
  const columns = useMemo(() => verdictColumns(profile), []);
  return (
    <section class="wide">
      <h3>Verdicts</h3>
      <div class="panel clickable">
        <Grid
          label="Verdicts"
          rows={rows}
          columns={columns}
          sort="-time"
          keyOf={(row) => String(row.id)}
          onClick={(row) => go(toCounters(row.id))}
        />
      </div>
    </section>
  );
}
