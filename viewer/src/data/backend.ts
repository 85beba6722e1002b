import type { Frame } from "../threads/frame";
import type { Launch } from "../threads/launch";
import type { Warp } from "../threads/warp";
import type { Range } from "../timeline/rows";
import type { Tables } from "./tables";

export const ORDERS = ["thread", "sm", "start", "duration", "role"] as const;
export type Order = (typeof ORDERS)[number];

/** A part of the thread view: `count` rows from `first`, in ns from the launch's start. */
export interface Window {
  first: number;
  count: number;
  start: number;
  end: number;
}

/** What decides the rows and their colours. With `focus`, only that function has a colour. */
export interface Look {
  order: Order;
  depth: number;
  focus?: number;
}

/** See src/view/threads/picture.h. */
export interface Picture {
  width: number;
  height: number;
  /** Four bytes each: slot, running, waiting, finished. */
  pixels: Uint8Array;
  /** Three for each column: running lanes, unfinished lanes, warps. */
  activity: Float32Array;
  /** Each row's first thread. */
  rows: { block: number; thread: number; sm: number }[];
  runningNs: number[];
  waitingNs: number;
  finishedNs: number;
}

/** `thread` is 32 times its warp's place in the launch, plus its lane; `clock` is its warp's. */
export interface Moment {
  thread: number;
  clock: number;
}

export interface ThreadSource {
  readonly launch: Launch;
  /** Whether calls were summed over stretches of time, to fit a page. */
  readonly coarse: boolean;
  picture(window: Window, look: Look, width: number, height: number): Promise<Picture>;
  /** What a pixel with this slot stands for. */
  pick(pixel: Window, look: Look, slot: number): Promise<Moment | null>;
  /** Has at least that thread's steps around that time. */
  warp(moment: Moment): Promise<Warp>;
  rowOf(thread: number, order: Order): Promise<number>;
}

/** All that a saved page has of a launch whose threads do not fit. */
export interface Still {
  readonly launch: Launch;
  readonly frame: Frame;
}

/** See src/view/timeline/slice.h. Either answer may hold more than was asked for. */
export interface TimelineSource {
  /** Of `count` tracks from `first`. */
  slice(
    query: Range & { first: number; count: number; width: number; search: string },
  ): Promise<Tables>;
  item(id: number): Promise<Tables>;
}

/** Where what is too large for the tables comes from: the server, or the page itself. */
export interface Backend {
  hasThreads(key: string): boolean;
  threads(key: string): Promise<ThreadSource | Still>;
  /** Of one block of a launch; see src/view/threads/launch_view.h. */
  handoffs(key: string, block: number): Promise<Tables>;
  /** For the verdict with this id; see src/view/page/what_if.h. */
  whatIf(id: number): Promise<Tables>;
  /** For two rows of "diff_kernels". This and the next are in src/view/page/details.h. */
  pair(oldRow: number, newRow: number): Promise<Tables>;
  hostWithin(range: Range): Promise<Tables>;
  timeline: TimelineSource;
  /** The address of a page with only that rank. A saved page has none. */
  rankAddress?: (rank: number) => string;
}
