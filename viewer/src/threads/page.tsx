import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { type Look, ORDERS, type ThreadSource, type Window } from "../data/backend";
import { launchKey } from "../data/rows";
import { counted, duration } from "../format";
import { useKeys, useLatest, useProfile, useSize } from "../hooks";
import { toLaunch } from "../links";
import { Select, Slider, Switch } from "../parts/controls";
import { Notes, Problem } from "../parts/notices";
import { choiceIn, numberIn, useView } from "../view";
import { ActivityStrip } from "./activity";
import { RowAxis, TimeAxis } from "./axes";
import { useFrame } from "./frame";
import { countLanes, firstLane } from "./lanes";
import { Legend } from "./legend";
import { Plot } from "./plot";
import { ThreadStack } from "./stack";
import "./threads.css";
import { confined, panned, WHOLE, windowIn, zoomed } from "./window";

export const THREAD_KEYS: [string, string][] = [
  ["drag", "zoom to a box"],
  ["Shift drag", "pan"],
  ["wheel", "zoom; with Shift only time, with Alt only threads"],
  ["click", "select a thread"],
  ["double click, z", "zoom to its warp"],
  ["+ −", "zoom"],
  ["w s", "zoom in time"],
  ["← → ↑ ↓", "pan"],
  ["0", "the whole launch"],
  ["[ ]", "call depth"],
  ["o", "the next order"],
  ["j k", "select the next or previous thread"],
  ["Esc", "clear the selection and the highlight"],
];

const ORDER_TEXTS = { thread: "Thread", sm: "SM", start: "Start", duration: "Duration" };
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

function LaunchThreads({ source }: { source: ThreadSource }): JSX.Element {
  const { launch } = source;
  const { view, adjust, go } = useView();
  const window = windowIn(view, launch);
  const clampDepth = (depth: number): number =>
    Math.min(Math.max(Math.round(depth), 0), launch.facts.deepest);
  const look: Look = {
    order: choiceIn(view, "order", ORDERS),
    depth: clampDepth(numberIn(view, "depth") ?? launch.facts.depth),
    focus: launch.nodes.find((node) => node.function === numberIn(view, "focus"))?.function,
  };
  const [box, size] = useSize<HTMLDivElement>();
  const { value: frame, error, busy } = useFrame(source, window, look, size);

  const thread = numberIn(view, "thread");
  const selectedRow = useLatest(
    async () => (thread === undefined ? undefined : source.rowOf(thread, look.order)),
    `${thread} ${look.order}`,
  ).value;

  const move = (next: Window, step = false): void =>
    (step ? go : adjust)({ ...confined(next, launch) });
  const setDepth = (depth: number): void => adjust({ depth: clampDepth(depth), focus: "" });
  const setOrder = (order: string): void => go({ order, first: "", count: "" });
  const zoomToWarp = async (code: number): Promise<void> => {
    const warp = await source.warp({ thread: code, clock: 0 });
    const order = look.order === "duration" ? "thread" : look.order;
    const first = await source.rowOf((code & ~31) + firstLane(warp.launched), order);
    const end = warp.start + warp.elapsed;
    go({ order, thread: code, first, count: countLanes(warp.launched), start: warp.start, end });
  };
  const selectRow = async (step: number): Promise<void> => {
    const row = selectedRow === undefined ? window.first : selectedRow + step;
    const whole = confined({ first: row, count: 1, start: 0, end: Infinity }, launch);
    const first = Math.min(Math.max(window.first, whole.first - window.count + 1), whole.first);
    adjust({ thread: (await source.pick(whole, look, 0))?.thread, first });
  };
  const zoom = (time: number, rows: number) => () => move(zoomed(window, 0.5, 0.5, time, rows));
  const pan = (right: number, down: number) => () =>
    move(panned(window, right, down * Math.max(0.2, 1 / window.count)));
  useKeys({
    "+": zoom(0.5, 0.5),
    "=": zoom(0.5, 0.5),
    "-": zoom(2, 2),
    w: zoom(0.5, 1),
    s: zoom(2, 1),
    a: pan(-0.2, 0),
    d: pan(0.2, 0),
    ArrowLeft: pan(-0.2, 0),
    ArrowRight: pan(0.2, 0),
    ArrowUp: pan(0, -1),
    ArrowDown: pan(0, 1),
    0: () => go(WHOLE),
    "[": () => setDepth(look.depth - 1),
    "]": () => setDepth(look.depth + 1),
    o: () => setOrder(ORDERS[(ORDERS.indexOf(look.order) + 1) % ORDERS.length]!),
    j: () => void selectRow(1),
    k: () => void selectRow(-1),
    z: () => thread !== undefined && void zoomToWarp(thread),
    Escape: () => adjust({ thread: "", focus: "" }),
  });

  return (
    <div class="threads" aria-busy={busy}>
      <div class="toolbar">
        <LaunchChoice current={launch.key} />
        <Slider
          label="Call depth"
          value={look.depth}
          max={launch.facts.deepest}
          onSlide={setDepth}
        />
        <Switch
          label="Order by"
          value={look.order}
          choices={Object.entries(ORDER_TEXTS)}
          onChoose={setOrder}
        />
        <div class="switch">
          <button aria-label="Zoom in" onClick={zoom(0.5, 0.5)}>
            +
          </button>
          <button aria-label="Zoom out" onClick={zoom(2, 2)}>
            −
          </button>
          <button onClick={() => go(WHOLE)}>Whole launch</button>
        </div>
        <span class="faint" role="status">
          {counted(window.count, "thread")} over {duration(window.end - window.start)}
        </span>
        <Notes kind="scope" class="faint" />
      </div>
      <section class="panel chart">
        <ActivityStrip frame={frame} window={window} />
        <RowAxis frame={frame} window={window} />
        <div ref={box} class="plot">
          <Plot
            {...{ source, frame, window, selectedRow, move }}
            onOpen={(code) => void zoomToWarp(code)}
          />
          {error && <Problem text={error} />}
        </div>
        <TimeAxis window={window} label="Time from the launch's start" />
        <ThreadStack
          {...{ source, thread, window, move }}
          onZoom={(code) => void zoomToWarp(code)}
        />
      </section>
      <Legend source={source} frame={frame} />
    </div>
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
  if (value && !busy) return <LaunchThreads key={key} source={value} />;
  return (
    <div class="sheet">
      <div class="toolbar">
        <LaunchChoice current={key} />
      </div>
      {busy ? (
        <p class="empty working">Reading the launch's threads…</p>
      ) : (
        <Problem text={error!} />
      )}
    </div>
  );
}
