import type { JSX } from "preact";
import { useProfile } from "../hooks";
import { toPythonLine } from "../links";
import { Grid } from "../parts/grid";
import { useView } from "../view";
import { LINES } from "./columns";

const MOST_LINES = 5;

/** The lines that launch the most work, for the first page. */
export function LeadingLines(): JSX.Element {
  const profile = useProfile();
  const { go } = useView();
  return (
    <section class="wide">
      <h3>The Python lines that launch the most work</h3>
      <div class="panel clickable">
        <Grid
          label="Python lines"
          rows={profile.tables.rows("python_lines").slice(0, MOST_LINES)}
          columns={LINES}
          keyOf={(row) => `${row.file}:${row.line} ${row.function}`}
          onClick={(row) => go(toPythonLine(profile, row)!)}
        />
      </div>
    </section>
  );
}
