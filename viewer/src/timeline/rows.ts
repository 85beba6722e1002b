// The tables that src/view/timeline/ writes. Times are in ns from the timeline's start.

export interface Range {
  start: number;
  end: number;
}

export interface Track extends Range {
  track: number;
  process: number;
  process_name: string;
  group: string;
  name: string;
  /** How deep its intervals nest; 0 for a track of sampled values. */
  rows: number;
  unit: string;
  /** The top of its scale. */
  peak: number;
  /** The row of "gpus" whose stream it is. */
  stream_of: number | null;
}

/** An interval; or `count` of them, with the name and `item` of the longest. */
export interface Box extends Range {
  track: number;
  row: number;
  name: string;
  look: "named" | "call" | "wait" | "lost";
  count: number;
  busy_ns: number;
  item: number;
}

/** Samples of a value. */
export interface Level extends Range {
  low: number;
  mean: number;
  high: number;
}

/** An interval that goes with the item `of`, or that item itself. */
export interface Linked extends Pick<Box, "item" | "track" | "row" | "start" | "end" | "name"> {
  of: number;
  /** The whole name, if it is a kernel. */
  kernel: string | null;
}

export interface Fact {
  label: string;
  text: string | number;
}
