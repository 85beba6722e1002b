import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Still } from "../data/backend";
import { launchKey } from "../data/rows";
import { counted, duration } from "../format";
import { useLatest, useProfile } from "../hooks";
import { toLaunch } from "../links";
import { Select } from "../parts/controls";
import { Notes, Problem } from "../parts/notices";
import { numberIn, useView } from "../view";
import { ActivityStrip } from "./activity";
import { RowAxis, TimeAxis } from "./axes";
import { ThreadExplorer } from "./explorer";
import { Legend } from "./legend";
import { ThreadPicture } from "./picture";
import "./threads.css";

export const THREAD_KEYS: [string, string][] = [
  ["drag", "zoom to a box"],
  ["Shift drag", "pan"],
  ["wheel", "zoom; with Shift only time, with Alt only threads"],
  ["click", "select a thread"],
  ["double click, z", "zoom to its warp"],
  ["+ −", "zoom, towards the selected thread"],
  ["w s", "zoom in time"],
  ["← → ↑ ↓", "pan"],
  ["0", "the whole launch"],
  ["[ ]", "call depth"],
  ["o", "the next order"],
  ["j k", "select the next or previous thread"],
  ["l", "select the slowest thread"],
  ["Esc", "clear the selection and the highlight"],
];

const LISTED_LAUNCHES = 100;

function LaunchChoice({ current }: { current: string }): JSX.Element {
  const profile = useProfile();
  const { view, go } = useView();
  const choices = useMemo(() => {
    const rows = profile.tables
      .rows("launches")
      .filter((row) => row.records && profile.backend.hasThreads(launchKey(row)))
      .sort((a, b) => b.duration_ns! - a.duration_ns!);
    const always = new Set([current, ...profile.longestLaunches().map(({ key }) => key)]);
    const texts = new Map([[current, `launch ${current}`]]);
    for (const [at, row] of rows.entries()) {
      if (at >= LISTED_LAUNCHES && !always.has(launchKey(row))) continue;
      const process = profile.run.processes > 1 ? `, process ${row.process}` : "";
      texts.delete(launchKey(row));
      texts.set(
        launchKey(row),
        `${profile.short(row.kernel)} · #${row.launch}${process} · ${duration(row.duration_ns)}`,
      );
    }
    return [...texts];
  }, [current]);
  const choose = (key: string): void =>
    go({ ...toLaunch(view, key), kernel: profile.named(profile.kernelOf(key) ?? "")?.id });
  return <Select label="Launch" value={current} choices={choices} onChoose={choose} />;
}

function StillThreads({ still }: { still: Still }): JSX.Element {
  const { launch, frame } = still;
  const { window, look } = frame;
  return (
    <>
      <div class="toolbar">
        <span class="faint" role="status">
          {counted(window.count, "thread")} over {duration(window.end)}, ordered by {look.order}, at
          call depth {look.depth}
        </span>
        <p class="notice">
          This page has room only for their summed picture. <code>warpglass view</code> zooms to
          each thread.
        </p>
        <Notes kinds={["scope", "calls"]} class="faint" />
      </div>
      <section class="panel chart">
        <ActivityStrip {...{ launch, frame, window }} />
        <RowAxis {...{ frame, window }} />
        <div class="plot">
          <ThreadPicture {...{ launch, frame, window }} />
        </div>
        <TimeAxis window={window} label="Time from the launch's start" />
      </section>
      <div class="beside">
        <Legend source={still} frame={frame} />
      </div>
    </>
  );
}

export function ThreadsPage(): JSX.Element {
  const profile = useProfile();
  const { view, adjust } = useView();
  const kernel = profile.function(numberIn(view, "kernel") ?? -1).name;
  const key =
    view.get("launch") ?? profile.longestLaunch(kernel) ?? profile.longestLaunches()[0]?.key ?? "";
  // The zoom in the address is of this launch, whichever kernel another page chooses.
  useLayoutEffect(() => adjust({ launch: key }), [key]);
  const { value, error, busy } = useLatest(() => profile.backend.threads(key), key);
  // The list stays while a launch is read, and so keeps the focus.
  return (
    <div class="threads">
      <LaunchChoice current={key} />
      {busy ? (
        <p class="empty working wide">Reading the launch's threads…</p>
      ) : !value ? (
        <div class="wide">
          <Problem text={error!} />
        </div>
      ) : "frame" in value ? (
        <StillThreads still={value} />
      ) : (
        <ThreadExplorer key={key} source={value} />
      )}
    </div>
  );
}
