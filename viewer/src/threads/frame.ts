import { useRef } from "preact/hooks";
import type { Look, Picture, Still, ThreadSource, Window } from "../data/backend";
import { type Latest, type Size, useLatest } from "../hooks";
import { wholeWindow } from "./window";

const MAX_SIDE = 4096;

/** A picture, and what it is of. While the next is made, the last is shown in its place. */
export interface Frame {
  picture: Picture;
  window: Window;
  look: Look;
}

export function useFrame(
  source: ThreadSource | Still,
  window: Window,
  look: Look,
  size: Size,
): Latest<Frame | undefined> {
  const [width, height] = [Math.min(size.width, MAX_SIDE), Math.min(size.height, MAX_SIDE)];
  const key = JSON.stringify([window, look, width, height]);
  // The whole launch takes the longest to draw, and is what people go back to.
  const whole = useRef<{ key: string; frame: Frame }>(undefined);
  return useLatest(async () => {
    if ("frame" in source) return source.frame;
    if (width === 0 || height === 0) return undefined;
    if (whole.current?.key === key) return whole.current.frame;
    const frame = { picture: await source.picture(window, look, width, height), window, look };
    if (JSON.stringify(window) === JSON.stringify(wholeWindow(source.launch)))
      whole.current = { key, frame };
    return frame;
  }, key);
}

/** Where a frame lies in a window of this size: left, top, width, height. */
export function placeOf(
  frame: Frame,
  window: Window,
  size: Size,
): [number, number, number, number] {
  const across = size.width / (window.end - window.start);
  const down = size.height / window.count;
  return [
    (frame.window.start - window.start) * across,
    (frame.window.first - window.first) * down,
    (frame.window.end - frame.window.start) * across,
    frame.window.count * down,
  ];
}
