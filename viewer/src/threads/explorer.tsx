import type { JSX } from "preact";
import { type Look, ORDERS, type ThreadSource, type Window } from "../data/backend";
import { counted, duration } from "../format";
import { useKeys, useLatest, useSize } from "../hooks";
import { Slider, Switch } from "../parts/controls";
import { Notes, Problem } from "../parts/notices";
import { choiceIn, numberIn, useView } from "../view";
import { ActivityStrip } from "./activity";
import { RowAxis, TimeAxis } from "./axes";
import { useFrame } from "./frame";
import { countLanes, firstLane } from "./lanes";
import { Legend } from "./legend";
import { Plot } from "./plot";
import { towards, useSelection } from "./selection";
import { ThreadStack } from "./stack";
import { ThreadTotals } from "./thread_totals";
import { confined, panned, WHOLE, wholeWindow, windowIn, zoomed } from "./window";

const ORDER_TEXTS = {
  thread: "Thread",
  sm: "SM",
  start: "Start",
  duration: "Duration",
  role: "Role",
};

/** A launch's threads, to zoom into and to select from. */
export function ThreadExplorer({ source }: { source: ThreadSource }): JSX.Element {
  const { launch } = source;
  const { view, adjust, go } = useView();
  const window = windowIn(view, launch);
  const clampDepth = (depth: number): number =>
    Math.min(Math.max(Math.round(depth), 0), launch.facts.deepest);
  const orders = ORDERS.filter((order) => order !== "role" || launch.hasRoles);
  const look: Look = {
    order: choiceIn(view, "order", orders),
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
  const selected = useSelection(source, thread, window);
  const selection = thread === undefined ? undefined : selected.value;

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
  const selectSlowest = async (): Promise<void> => {
    const top = await source.pick(
      { ...wholeWindow(launch), count: 1 },
      { ...look, order: "duration" },
      0,
    );
    if (top) await zoomToWarp(top.thread);
  };
  const zoom = (time: number, rows: number) => () => {
    const next = zoomed(window, 0.5, 0.5, time, rows);
    move(
      selection && selectedRow !== undefined ? towards(selection, selectedRow, window, next) : next,
    );
  };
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
    o: () => setOrder(orders[(orders.indexOf(look.order) + 1) % orders.length]!),
    j: () => void selectRow(1),
    k: () => void selectRow(-1),
    z: () => thread !== undefined && void zoomToWarp(thread),
    l: () => void selectSlowest(),
    Escape: () => adjust({ thread: "", focus: "" }),
  });

  return (
    <>
      <div class="toolbar">
        <Slider
          label="Call depth"
          value={look.depth}
          max={launch.facts.deepest}
          onSlide={setDepth}
        />
        <Switch
          label="Order by"
          value={look.order}
          choices={orders.map((order) => [order, ORDER_TEXTS[order]])}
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
        <Notes kinds={["scope", "calls"]} class="faint" />
      </div>
      <section class="panel chart" aria-busy={busy || selected.busy}>
        <ActivityStrip launch={launch} frame={frame} window={window} />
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
          {...{ source, selection, window, move }}
          onSlowest={() => void selectSlowest()}
          onZoom={(code) => void zoomToWarp(code)}
        />
      </section>
      <div class="beside">
        <Legend source={source} frame={frame} />
        {selection && <ThreadTotals {...{ launch, selection }} />}
      </div>
    </>
  );
}
