import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ThreadSource, Window } from "../data/backend";
import { counted, duration } from "../format";
import { useProfile } from "../hooks";
import { Canvas, type Pen, writeName } from "../parts/canvas";
import { type Point, Tooltip } from "../parts/notices";
import { inkOn } from "../theme";
import { useView } from "../view";
import { type Call, doingAt, stackAt } from "./calls";
import { CallStack, threadPlace, threadTitle } from "./hover";
import type { Launch } from "./launch";
import { pointOf, wheelFactor } from "./plot";
import type { Selection } from "./selection";
import type { Warp } from "./warp";
import { zoomed } from "./window";

const STATE_PX = 7;
const FRAME_PX = 17;
const MOST_DEPTHS = 64;

interface Props {
  source: ThreadSource;
  selection?: Selection;
  window: Window;
  move: (window: Window, step?: boolean) => void;
  onZoom: (thread: number) => void;
  onSlowest: () => void;
}

interface ChartProps extends Pick<Props, "window" | "move"> {
  launch: Launch;
  warp: Warp;
  lane: number;
  calls: Call[][];
}

function StackChart({ launch, warp, lane, calls, window, move }: ChartProps): JSX.Element {
  const profile = useProfile();
  const [pointer, setPointer] = useState<{ at: Point; clock: number }>();
  const [first, last] = [warp.clockAt(window.start), warp.clockAt(window.end)];
  const clockOf = (event: MouseEvent): number => first + pointOf(event).x * (last - first);
  const zoomToCall = (event: MouseEvent): void => {
    const call = stackAt(calls, clockOf(event))[Math.floor((event.offsetY - STATE_PX) / FRAME_PX)];
    if (call) move({ ...window, start: warp.timeAt(call.start), end: warp.timeAt(call.end) }, true);
  };
  const bar = (
    pen: Pen,
    width: number,
    start: number,
    end: number,
    top: number,
    height: number,
  ): [number, number] => {
    const xOf = (clock: number): number =>
      Math.min(Math.max(((clock - first) / (last - first)) * width, 0), width);
    const [left, right] = [xOf(start), xOf(end)];
    // The gap tells one call from the next.
    pen.fillRect(
      left,
      top,
      right - left > 3 ? right - left - 1 : Math.max(right - left, 0.3),
      height,
    );
    return [left, right];
  };

  const canvas = useMemo(
    () => (
      <Canvas
        label="The selected thread's stack over time"
        draw={(pen, { width }, ink) => {
          pen.fillStyle = ink.waiting;
          bar(pen, width, 0, warp.finish[lane]!, 0, STATE_PX - 2);
          pen.fillStyle = ink.finished;
          bar(pen, width, warp.finish[lane]!, warp.clock, 0, STATE_PX - 2);
          pen.fillStyle = ink.accent;
          warp.forEachSpan(1 << lane, first, last, (span) =>
            bar(pen, width, span.start, span.end, 0, STATE_PX - 2),
          );
          calls.slice(0, MOST_DEPTHS).forEach((row, depth) => {
            for (const call of row) {
              if (call.end < first || call.start > last) continue;
              const { short, slot } = profile.function(launch.nodes[call.node]!.function);
              const top = STATE_PX + depth * FRAME_PX;
              pen.fillStyle = profile.palette[slot] ?? ink.other;
              const [left, right] = bar(pen, width, call.start, call.end, top, FRAME_PX - 1);
              if (right - left < FRAME_PX) continue;
              pen.fillStyle = inkOn(pen.fillStyle);
              writeName(pen, short, left, right, top + FRAME_PX / 2);
            }
          });
        }}
      />
    ),
    [calls, first, last],
  );
  const stack = pointer ? stackAt(calls, pointer.clock) : [];
  return (
    <div class="stack-chart">
      <div
        style={{ height: `${STATE_PX + Math.min(calls.length, MOST_DEPTHS) * FRAME_PX}px` }}
        onPointerMove={(event) =>
          setPointer({ at: { x: event.clientX, y: event.clientY }, clock: clockOf(event) })
        }
        onPointerLeave={() => setPointer(undefined)}
        onClick={zoomToCall}
        onWheel={(event) =>
          calls.length <= 8 && move(zoomed(window, pointOf(event).x, 0, wheelFactor(event), 1))
        }
      >
        {canvas}
      </div>
      {pointer && stack.length > 0 && (
        <Tooltip at={pointer.at}>
          <p>It is {doingAt(warp, lane, pointer.clock)}. Click a call to zoom to it.</p>
          <CallStack
            launch={launch}
            frames={stack.map(({ node, start, end }) => ({
              node,
              ns: warp.whole ? end - start : undefined,
            }))}
          />
        </Tooltip>
      )}
    </div>
  );
}

/** The selected thread's calls, under the picture and on its time axis. */
export function ThreadStack({
  source,
  selection,
  window,
  move,
  onZoom,
  onSlowest,
}: Props): JSX.Element {
  const { adjust } = useView();
  const slowest = <button onClick={onSlowest}>Slowest thread</button>;
  const depths = Math.min(source.launch.facts.deepest + 1, 8);
  const style = { height: `${34 + STATE_PX + (source.coarse ? 0 : depths * FRAME_PX)}px` };
  if (!selection) {
    return (
      <div class="stack unselected faint" style={style}>
        Click a thread to see its calls here. Drag to zoom; double-click to see one warp's lanes.
        {slowest}
      </div>
    );
  }
  const { thread, warp, lane, calls } = selection;
  const made = calls.slice(1).reduce((sum, row) => sum + row.length, 0);
  const summary =
    warp.grain > 0
      ? ""
      : warp.whole
        ? `, ${counted(made, "call")}`
        : "; only the calls near the view's middle are shown";
  const facts = `${threadPlace(warp, lane)} · done after ${duration(warp.finish[lane]!)} of its warp's ${duration(warp.clock)}${summary}`;
  return (
    <div class="stack" style={style} role="region" aria-label="Selected thread">
      <div class="heading">
        <strong>{threadTitle(warp, lane)}</strong>
        <span class="faint clipped" title={`${facts}. The times are without the probes.`}>
          {facts}
        </span>
        {slowest}
        <button onClick={() => onZoom(thread)}>Zoom to its warp</button>
        <button aria-label="Clear the selection" onClick={() => adjust({ thread: "" })}>
          ×
        </button>
      </div>
      {warp.grain === 0 && (
        <StackChart {...{ ...selection, window, move }} launch={source.launch} />
      )}
    </div>
  );
}
