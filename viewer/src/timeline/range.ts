import { numberIn, type Patch, type View } from "../view";
import type { Range } from "./rows";

const SHORTEST_NS = 100;

/** The view in which the timeline opens; see src/view/timeline/working_span.h. */
export const WORKING_TIME: Patch = { from: "", to: "" };

export function rangeIn(view: View, whole: Range, working: Range): Range {
  const [start, end] = [
    numberIn(view, "from") ?? working.start,
    numberIn(view, "to") ?? working.end,
  ];
  const length = Math.max(Math.min(Math.round(end - start), whole.end - whole.start), SHORTEST_NS);
  const first = Math.max(Math.min(Math.round(start), whole.end - length), whole.start);
  return { start: first, end: first + length };
}

export function asPatch({ start, end }: Range): Patch {
  return { from: Math.floor(start), to: Math.ceil(end) };
}

/** The part between two fractions of its length. */
export function between({ start, end }: Range, left: number, right: number): Range {
  return { start: start + (end - start) * left, end: start + (end - start) * right };
}

/** Keeps the time at the fraction `x` in its place. */
export function stretched(range: Range, x: number, factor: number): Range {
  const wide = Math.max(factor, SHORTEST_NS / (range.end - range.start));
  return between(range, x * (1 - wide), x + (1 - x) * wide);
}

/** Shows these with some of what is around them. */
export function around(...ranges: Range[]): Patch {
  const start = Math.min(...ranges.map((range) => range.start));
  const end = Math.max(...ranges.map((range) => range.end), start + SHORTEST_NS);
  return asPatch(stretched({ start, end }, 0.5, 1.6));
}

/** Where a time lies in a range, as a fraction. */
export function fraction({ start, end }: Range, ns: number): number {
  return (ns - start) / (end - start);
}
