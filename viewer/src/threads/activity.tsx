import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Window } from "../data/backend";
import { count, instant, real } from "../format";
import { Canvas } from "../parts/canvas";
import { type Point, Tooltip } from "../parts/notices";
import { type Frame, placeOf } from "./frame";
import { WARP_SIZE } from "./lanes";
import type { Launch } from "./launch";
import { pointOf } from "./plot";

function Readout({ launch, frame, x }: { launch: Launch; frame: Frame; x: number }): JSX.Element {
  const { activity, width } = frame.picture;
  const column = Math.min(Math.floor(x * width), width - 1);
  const [running = 0, unfinished = 0, warps = 0] = activity.subarray(column * 3);
  const length = frame.window.end - frame.window.start;
  return (
    <dl class="facts">
      <dt>At</dt>
      <dd>{instant(frame.window.start + x * length, length / width)}</dd>
      <dt>Warps on an SM</dt>
      <dd>{real(warps)}</dd>
      <dt>Lanes running</dt>
      <dd>
        {real(running)}
        {warps > 0 && `, or ${real(running / warps)} a warp`}
      </dd>
      <dt>Lanes waiting</dt>
      <dd>{launch.showsWaiting ? real(unfinished - running) : "unknown"}</dd>
    </dl>
  );
}

/** The visible threads' warps and lanes over time, on one scale. */
export function ActivityStrip({
  launch,
  frame,
  window,
}: {
  launch: Launch;
  frame?: Frame;
  window: Window;
}): JSX.Element {
  const [pointer, setPointer] = useState<{ at: Point; x: number }>();
  const activity = frame?.picture.activity ?? new Float32Array();
  const mostWarps = activity.reduce(
    (most, value, at) => (at % 3 === 2 ? Math.max(most, value) : most),
    0,
  );
  return (
    <>
      <div class="strip-scale faint">
        <span>
          {real(mostWarps)} {real(mostWarps) === "1" ? "warp" : "warps"}
        </span>
        <span>{count(mostWarps * WARP_SIZE)} lanes</span>
      </div>
      <div
        class="strip"
        onPointerMove={(event) =>
          setPointer({ at: { x: event.clientX, y: event.clientY }, x: pointOf(event).x })
        }
        onPointerLeave={() => setPointer(undefined)}
      >
        <Canvas
          label="Warps and active lanes over time"
          draw={(pen, size, ink) => {
            if (!frame || mostWarps === 0) return;
            const [left, , width] = placeOf(frame, window, size);
            const columns = frame.picture.width;
            const heightOf = (lanes: number): number =>
              Math.ceil((lanes / (mostWarps * WARP_SIZE)) * (size.height - 3));
            // Whole pixels, and no paths: without a GPU, those take longer than the picture.
            const series = [
              [2, WARP_SIZE, ink.faint, 0],
              [2, WARP_SIZE, ink.finished, 1],
              [1, 1, ink.waiting, 0],
              [0, 1, ink.accent, 0],
            ] as const;
            const xOf = (column: number): number => Math.round(left + (column * width) / columns);
            for (const [part, lanes, colour, inset] of series) {
              pen.fillStyle = colour;
              const heightAt = (x: number): number =>
                heightOf(activity[x * 3 + part]! * lanes) - inset;
              for (let x = 1, from = 0; x <= columns; x++) {
                const height = heightAt(from);
                if (x < columns && heightAt(x) === height) continue;
                if (height > 0)
                  pen.fillRect(xOf(from), size.height - height, xOf(x) - xOf(from), height);
                from = x;
              }
            }
          }}
        />
        <span class="key faint">
          <i class="swatch line" /> warps{" "}
          <i class="swatch" style={{ background: "var(--accent)" }} /> running lanes
        </span>
        {frame && pointer && (
          <Tooltip at={pointer.at}>
            <Readout launch={launch} frame={frame} x={pointer.x} />
          </Tooltip>
        )}
      </div>
    </>
  );
}
