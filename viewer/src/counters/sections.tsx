import type { JSX } from "preact";
import { useProfile } from "../hooks";

/** Whatever sections the rules define, a user's too. */
export function Sections({ id }: { id: number }): JSX.Element {
  const rows = useProfile().tables.matching("sections", "id", id);
  return (
    <div class="sections wide">
      {[...new Set(rows.map((row) => row.section))].map((name) => (
        <section key={name} class="panel padded" aria-label={name}>
          <h2>{name}</h2>
          {rows
            .filter((row) => row.section === name)
            .map((row, at, listed) => (
              <div key={at}>
                {row.group && row.group !== listed[at - 1]?.group && <h3>{row.group}</h3>}
                <div class="reading" title={`${row.label}\n${row.metric}`}>
                  <span class="clipped">{row.label}</span>
                  {row.show === "bar" && <i class="meter" style={{ "--share": `${row.value}%` }} />}
                  <span>{row.text}</span>
                </div>
              </div>
            ))}
        </section>
      ))}
    </div>
  );
}
