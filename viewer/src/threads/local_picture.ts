// The thread view of a page that has no server: what src/view/threads/tile.cpp does, on spans.
import type { Picture, Window } from "../data/backend";
import { OTHER_SLOT } from "../data/profile";
import { countLanes, forEachLane, forEachWarp, WARP_SIZE } from "./lanes";
import type { Span, Warp } from "./warp";

// A row has a band for each slot, and these.
const WAITING = OTHER_SLOT + 1;
const FINISHED = OTHER_SLOT + 2;
const WARPS = OTHER_SLOT + 3;
const BANDS = OTHER_SLOT + 4;
const ROUNDING_DUST = 1e-7;

function in255ths(share: number): number {
  return share > 0 ? Math.min(Math.max(Math.round(share * 255), 1), 255) : 0;
}

function thresholdAt(column: number, row: number): number {
  return (52.9829189 * ((0.06711056 * column + 0.00583715 * row) % 1)) % 1;
}

/** Where a lane can have run in a summed span: before it finished, or after. */
function extent(warp: Warp, span: Span, lane: number): [number, number] {
  const finish = Math.min(Math.max(warp.finish[lane]!, span.start), span.end);
  return span.sum?.late ? [finish, span.end] : [span.start, finish];
}

class Painter {
  readonly picture: Picture;
  /** Differences: each column's bands, less those of the one before. */
  private readonly row: Float64Array;
  private first = 0;
  private last = 0;

  constructor(
    private readonly window: Window,
    private readonly slots: Uint8Array,
    width: number,
    height: number,
  ) {
    this.row = new Float64Array((width + 2) * BANDS);
    this.picture = {
      width,
      height,
      pixels: new Uint8Array(width * height * 4),
      activity: new Float32Array(width * 3),
      rows: [],
      runningNs: new Array<number>(slots.length).fill(0),
      waitingNs: 0,
      finishedNs: 0,
    };
  }

  addWarp(warp: Warp, lanes: number): void {
    this.first = warp.clockAt(this.window.start);
    this.last = warp.clockAt(this.window.end);
    this.cover(WARPS, 0, warp.clock || warp.elapsed, countLanes(lanes) / countLanes(warp.launched));
    if (warp.clock === 0) this.cover(this.slots[0]!, 0, warp.elapsed, countLanes(lanes));
    let earliestFinish = warp.clock;
    forEachLane(lanes, (lane) => {
      const finish = warp.finish[lane]!;
      earliestFinish = Math.min(earliestFinish, finish);
      this.picture.waitingNs += this.cover(WAITING, 0, finish, 1);
      this.picture.finishedNs += this.cover(FINISHED, finish, warp.clock, 1);
    });
    warp.forEachSpan(lanes, this.first, this.last, (span) => {
      if (span.sum) return this.addSum(warp, span, lanes, span.sum);
      let late = 0;
      if (span.start >= earliestFinish) {
        forEachLane(
          span.lanes & lanes,
          (lane) => (late += Number(span.start >= warp.finish[lane]!)),
        );
        this.addRunning(span.node, span.start, span.end, late, true);
      }
      this.addRunning(
        span.node,
        span.start,
        span.end,
        countLanes(span.lanes & lanes) - late,
        false,
      );
    });
  }

  finishRow(y: number, threads: number): void {
    const { width, pixels, activity } = this.picture;
    const sums = new Float64Array(BANDS);
    const band = (at: number): number => (sums[at]! > ROUNDING_DUST ? sums[at]! : 0);
    for (let x = 0; x < width; x++) {
      let running = 0;
      for (let at = 0; at < BANDS; at++) sums[at]! += this.row[x * BANDS + at]!;
      for (let slot = 0; slot <= OTHER_SLOT; slot++) running += band(slot);
      let chosen = OTHER_SLOT;
      for (
        let slot = 0, left = running * thresholdAt(x, y);
        slot <= OTHER_SLOT && left >= 0;
        slot++
      ) {
        if (band(slot) > 0) chosen = slot;
        left -= band(slot);
      }
      const pixel = (y * width + x) * 4;
      pixels[pixel] = chosen;
      pixels[pixel + 1] = in255ths(running / threads);
      pixels[pixel + 2] = in255ths(band(WAITING) / threads);
      pixels[pixel + 3] = in255ths(band(FINISHED) / threads);
      activity[x * 3]! += running;
      activity[x * 3 + 1]! += running + band(WAITING);
      activity[x * 3 + 2]! += band(WARPS);
    }
    this.row.fill(0);
  }

  private addSum(warp: Warp, span: Span, lanes: number, sum: NonNullable<Span["sum"]>): void {
    let room = 0;
    let throughout = 0;
    forEachLane(span.lanes, (lane) => {
      const [from, to] = extent(warp, span, lane);
      room += to - from;
      if (to - from === span.end - span.start) throughout |= 1 << lane;
    });
    const density = sum.runningNs / room;
    this.addRunning(
      span.node,
      span.start,
      span.end,
      density * countLanes(throughout & lanes),
      sum.late,
    );
    forEachLane(span.lanes & lanes & ~throughout, (lane) => {
      this.addRunning(span.node, ...extent(warp, span, lane), density, sum.late);
    });
  }

  private addRunning(node: number, from: number, to: number, lanes: number, late: boolean): void {
    const ns = this.cover(this.slots[node]!, from, to, lanes);
    this.cover(late ? FINISHED : WAITING, from, to, -lanes);
    this.picture.runningNs[node]! += ns;
    if (late) this.picture.finishedNs -= ns;
    else this.picture.waitingNs -= ns;
  }

  /** Gives the lanes times the part of the stretch that is in the window. */
  private cover(band: number, start: number, end: number, lanes: number): number {
    const from = Math.max(start, this.first);
    const to = Math.min(end, this.last);
    if (to <= from || lanes === 0) return 0;
    this.step(band, from, lanes);
    this.step(band, to, -lanes);
    return (to - from) * lanes;
  }

  private step(band: number, clock: number, change: number): void {
    const x = ((clock - this.first) / (this.last - this.first)) * this.picture.width;
    const column = Math.floor(x);
    this.row[column * BANDS + band]! += change * (column + 1 - x);
    this.row[(column + 1) * BANDS + band]! += change * (x - column);
  }
}

/** `threads` are those of the window. */
export function drawPicture(
  warps: Warp[],
  threads: Uint32Array,
  window: Window,
  slots: Uint8Array,
  size: { width: number; height: number },
): Picture {
  const height = Math.min(size.height, threads.length);
  const painter = new Painter(window, slots, size.width, height);
  const rowStart = (y: number): number => Math.floor((threads.length * y) / height);
  for (let y = 0; y < height; y++) {
    const row = threads.subarray(rowStart(y), rowStart(y + 1));
    forEachWarp(row, (warp, lanes) => painter.addWarp(warps[warp]!, lanes));
    painter.finishRow(y, row.length);
    const { block, number, sm } = warps[row[0]! >>> 5]!;
    painter.picture.rows.push({ block, thread: number * WARP_SIZE + (row[0]! & 31), sm });
  }
  return painter.picture;
}
