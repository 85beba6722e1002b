import type { JSX } from "preact";
import { VerdictSummary } from "../counters/summary";
import { counted } from "../format";
import { useProfile } from "../hooks";
import { toThreads, toTimeline } from "../links";
import { Link } from "../parts/controls";
import { Notes, Prose } from "../parts/notices";
import { LeadingLines } from "../python/leading_lines";
import { Preview } from "../threads/preview";
import { TimeTotals } from "../timeline/summary";
import { useView } from "../view";
import { Advice } from "./advice";
import { LaneUse } from "./lane_use";
import { MemoryPeaks } from "./memory";
import "./pages.css";

export function OverviewPage(): JSX.Element {
  const profile = useProfile();
  const { tables, run } = profile;
  const { go } = useView();
  const longest = profile.longestLaunches()[0];
  const threads = longest && toThreads(profile, new Map(), longest.kernel);
  // A program that was run for its timeline and for more has rows in "launches" for each run.
  const timed = tables.rows("processes").reduce((sum, row) => sum + row.launches, 0);
  const launches = timed || tables.table("launches").total;
  const facts = [
    run.device,
    launches > 0 && counted(launches, "launch"),
    run.processes > 1 && counted(run.processes, "process"),
  ];

  return (
    <div class="sheet overview">
      <div class="wide">
        <h1 class="clipped" title={run.command}>
          {run.command || run.name}
        </h1>
        <p class="faint">{facts.filter(Boolean).join(" · ")}</p>
        {tables.rows("losses").map(({ severity, text }, at) => (
          <p key={at} class={severity === "error" ? "notice bad" : "notice"}>
            <Prose text={text} />
          </p>
        ))}
        <Notes kinds={["scope", "timeline", "calls", "counters"]} />
      </div>
      <Advice wide={!threads} />
      {threads && (
        <section>
          <h3>Every traced thread of the longest launch, over time</h3>
          <Link
            to={{ ...threads, order: "" }}
            class="panel padded"
            title={`Open the threads of ${profile.short(longest.kernel)}`}
          >
            <Preview launch={longest.key} />
          </Link>
        </section>
      )}
      {tables.has("python_lines") && <LeadingLines />}
      {tables.has("verdicts") && <VerdictSummary />}
      {tables.has("timeline_tracks") && (
        <section class="wide">
          <h3>Where the time went</h3>
          <TimeTotals onChoose={(search) => go({ ...toTimeline(), search })} />
        </section>
      )}
      {tables.has("memory_peaks") && <MemoryPeaks />}
      {tables.has("lanes") && <LaneUse />}
      <section class="wide faint">
        <Notes kinds={["method"]} class="" />
      </section>
    </div>
  );
}
