import { useState } from "preact/hooks";
import type { ThreadSource, Window } from "../data/backend";
import { type Latest, useLatest } from "../hooks";
import { type Call, callsOf } from "./calls";
import { WARP_SIZE } from "./lanes";
import type { Warp } from "./warp";

export interface Selection {
  thread: number;
  warp: Warp;
  lane: number;
  /** None where calls were summed. */
  calls: Call[][];
}

/** The selected thread. One with very many calls comes in parts, around the window's middle. */
export function useSelection(
  source: ThreadSource,
  thread: number | undefined,
  window: Window,
): Latest<Selection | undefined> {
  const [known, setKnown] = useState<Warp>();
  const middle =
    known && !known.whole
      ? Math.max(Math.round(known.clockAt((window.start + window.end) / 2)), 0)
      : 0;
  return useLatest(async () => {
    if (thread === undefined) return undefined;
    const [warp, lane] = [await source.warp({ thread, clock: middle }), thread % WARP_SIZE];
    setKnown(warp);
    return {
      thread,
      warp,
      lane,
      calls: warp.grain === 0 ? callsOf(source.launch, warp, lane) : [],
    };
  }, `${thread} ${middle}`);
}

/** A window of the size of `next`, around a row and the part of its thread's life that is shown. */
export function towards(
  { warp, lane }: Selection,
  row: number,
  shown: Window,
  next: Window,
): Window {
  if (row < shown.first || row >= shown.first + shown.count) return next;
  const within = (ns: number): number => Math.min(Math.max(ns, shown.start), shown.end);
  const middle = (within(warp.start) + within(warp.timeAt(warp.finish[lane]!))) / 2;
  const [count, length] = [Math.round(next.count), next.end - next.start];
  return {
    first: row - Math.floor(count / 2),
    count,
    start: middle - length / 2,
    end: middle + length / 2,
  };
}
