import { matches } from "../format";
import type { Size } from "../hooks";
import { type Pen, writeName } from "../parts/canvas";
import { type Ink, inkOn } from "../theme";
import { PADDING_PX, ROW_PX } from "./layout";
import { fraction } from "./range";
import type { Box, Level, Range } from "./rows";

const NARROWEST_PX = 2;
const LOWEST_PX = 5;
const DIMMED = 0.15;

export interface Scene {
  range: Range;
  search: string;
  palette: string[];
  /** The kernels that take the most time, which get a colour each. */
  leading: string[];
}

// What the program or the GPU does has colours, by name; the host's calls and waits are grey.
function colourOf({ look, name }: Box, { palette, leading }: Scene, ink: Ink): string {
  if (look === "lost") return ink.bad;
  if (look === "wait") return ink.waiting;
  if (look === "call") return ink.other;
  if (leading.includes(name)) return palette[leading.indexOf(name)]!;
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) % 9973;
  return palette[hash % palette.length]!;
}

/** A column of pixels that holds parts of boxes. The largest one that is searched for colours it. */
interface Column {
  covered: number;
  rank: number;
  box: Box;
}

/** What is too narrow to tell apart is drawn as a bar, as high as the share of time it takes. */
export function paintBoxes(pen: Pen, { width }: Size, ink: Ink, scene: Scene, boxes: Box[]): void {
  const found = (box: Box): boolean => !scene.search || matches(box.name, scene.search);
  const use = (box: Box, opacity = 1): string => {
    pen.globalAlpha = opacity * (found(box) ? 1 : DIMMED);
    return (pen.fillStyle = colourOf(box, scene, ink));
  };
  const columns = new Map<number, Column>();
  for (const box of boxes) {
    if (box.end < scene.range.start || box.start > scene.range.end) continue;
    const left = Math.max(fraction(scene.range, box.start) * width, 0);
    const right = Math.min(fraction(scene.range, box.end) * width, width);
    const top = PADDING_PX + box.row * ROW_PX;
    if (box.count === 1 && right - left >= NARROWEST_PX) {
      const colour = use(box);
      pen.fillRect(left, top, right - left - 0.5, ROW_PX - 1);
      pen.fillStyle = inkOn(colour);
      writeName(pen, box.name, left, right, top + ROW_PX / 2);
      continue;
    }
    const density = box.busy_ns / Math.max(box.end - box.start, 1);
    for (let x = Math.floor(left); x <= Math.min(right, width - 1); x++) {
      const covered = (Math.min(right, x + 1) - Math.max(left, x)) * density;
      const rank = covered + Number(found(box));
      const column = columns.get(box.row * width + x) ?? { covered: 0, rank, box };
      column.covered += covered;
      if (rank > column.rank) Object.assign(column, { rank, box });
      columns.set(box.row * width + x, column);
    }
  }
  for (const [place, { covered, box }] of columns) {
    const bottom = PADDING_PX + (box.row + 1) * ROW_PX - 1;
    use(box, 0.2);
    pen.fillRect(place % width, bottom, 1, 1 - ROW_PX);
    use(box);
    pen.fillRect(
      place % width,
      bottom,
      1,
      -Math.max(Math.min(covered, 1) * (ROW_PX - 1), LOWEST_PX),
    );
  }
  pen.globalAlpha = 1;
}

/** The mean is solid, and the highest value pale. */
export function paintLevels(
  pen: Pen,
  { width, height }: Size,
  ink: Ink,
  range: Range,
  levels: Level[],
  peak: number,
): void {
  pen.fillStyle = ink.accent;
  for (const [part, opacity] of [
    ["high", 0.2],
    ["mean", 0.55],
  ] as const) {
    pen.globalAlpha = opacity;
    pen.beginPath();
    for (const level of levels) {
      if (level.end < range.start || level.start > range.end) continue;
      const left = Math.max(fraction(range, level.start) * width, 0);
      const right = Math.min(fraction(range, level.end) * width, width);
      const tall = (Math.min(level[part], peak) / peak) * (height - 2 * PADDING_PX);
      pen.rect(left, height - PADDING_PX, right - left, -tall);
    }
    pen.fill();
  }
  pen.globalAlpha = 1;
}
