import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { VerdictsRow } from "../data/schema";
import { counted, duration, matches, place, words } from "../format";
import { useProfile } from "../hooks";
import { toSource } from "../links";
import { Link, Search } from "../parts/controls";
import { Grid } from "../parts/grid";
import { CutTable, Prose } from "../parts/notices";
import { numberIn, useView } from "../view";
import { OccupancyCurves } from "./occupancy";
import { Roofline } from "./roofline";
import { SchedulerModel } from "./scheduler";
import { Sections } from "./sections";
import { Trials } from "./trials";
import { Gain, Gauges, VerdictBadge, verdictColumns } from "./verdict";
import { WhatIf } from "./what_if";

function Cures({ row }: { row: VerdictsRow }): JSX.Element {
  const profile = useProfile();
  return (
    <ol class="wide" aria-label="Cures">
      {profile.tables.matching("cures", "id", row.id).map((cure, at) => (
        <li key={at} class="panel finding">
          <Gain gain={cure.gain} basis={cure.basis} />
          <div>
            <h2>{words(cure.cure)}</h2>
            <p>
              <Prose text={cure.evidence} />
            </p>
            <p>
              <Prose text={cure.advice} />
            </p>
            {cure.file !== null && (
              <Link to={toSource(profile, row.kernel, cure)}>{place(cure)}</Link>
            )}
          </div>
        </li>
      ))}
    </ol>
  );
}

function Diagnosis({ row }: { row: VerdictsRow }): JSX.Element {
  const profile = useProfile();
  const { tables } = profile;
  const shape = row.grid && `grid ${row.grid}, block ${row.block}`;
  const facts = [
    counted(row.launches, "measured launch"),
    duration(row.mean_ns) + (row.launches > 1 ? " each" : ""),
    shape,
  ];
  return (
    <div class="diagnosis">
      <section class="panel wide headline" aria-label="Verdict">
        <div>
          <h1 title={row.kernel}>{profile.short(row.kernel)}</h1>
          <p class="faint">{facts.filter(Boolean).join(" · ")}</p>
          <p>
            <VerdictBadge verdict={row.verdict} />{" "}
            {row.healthy && <span class="badge good">healthy</span>} <Prose text={row.text} />
          </p>
          {tables.matching("source_kernels", "kernel", row.kernel).length > 0 && (
            <Link to={toSource(profile, row.kernel)}>See its source and SASS</Link>
          )}
        </div>
        <Gauges row={row} />
      </section>
      <Cures row={row} />
      <Trials row={row} />
      {tables.matching("kernel_notes", "id", row.id).map(({ text }) => (
        <p key={text} class="notice wide">
          <Prose text={text} />
        </p>
      ))}
      <Roofline id={row.id} />
      <Sections id={row.id} />
      <OccupancyCurves id={row.id} />
      <WhatIf row={row} />
      <SchedulerModel />
    </div>
  );
}

export function CountersPage(): JSX.Element {
  const profile = useProfile();
  const { view, adjust } = useView();
  const all = profile.tables.rows("verdicts");
  const search = view.get("search") ?? "";
  const rows = useMemo(
    () => all.filter((row) => matches(`${row.kernel} ${row.verdict}`, search)),
    [search],
  );
  const columns = useMemo(() => verdictColumns(profile).slice(0, 3), []);
  const row = all.find(({ id }) => id === numberIn(view, "id")) ?? all[0]!;
  return (
    <div class="counters">
      <section class="panel clickable">
        <div class="heading">
          <Search what="kernels" />
        </div>
        <Grid
          label="Kernels"
          rows={rows}
          columns={columns}
          sort="-time"
          keyOf={({ id }) => String(id)}
          selected={(other) => other === row}
          onSelect={({ id }) => adjust({ id, part: "" })}
        />
        <CutTable name="sections" />
      </section>
      <Diagnosis key={row.id} row={row} />
    </div>
  );
}
