import type { Look, Moment, Order, Picture, ThreadSource, Window } from "../data/backend";
import { Reader } from "../data/reader";
import { firstLane, forEachLane, forEachWarp, WARP_SIZE } from "./lanes";
import type { Launch } from "./launch";
import { drawPicture } from "./local_picture";
import { Warp } from "./warp";

const enum Rank {
  Finished,
  Waiting,
  Running,
  RunningInSlot,
}

/** Answers from the page's own data what a server would. */
export class LocalThreads implements ThreadSource {
  readonly coarse: boolean;
  private readonly warps: Warp[] = [];
  private readonly orders = new Map<Order, Uint32Array>();

  constructor(
    readonly launch: Launch,
    bytes: Uint8Array,
  ) {
    for (const reader = new Reader(bytes); !reader.done;) this.warps.push(new Warp(reader));
    this.coarse = this.warps.some((warp) => warp.grain > 0);
  }

  async picture(window: Window, look: Look, width: number, height: number): Promise<Picture> {
    await new Promise((resolve) => setTimeout(resolve)); // lets the last picture move first
    const slots = this.launch.nodeSlots(look);
    return drawPicture(this.warps, this.threadsIn(window, look), window, slots, { width, height });
  }

  pick(pixel: Window, look: Look, slot: number): Promise<Moment | null> {
    const slots = this.launch.nodeSlots(look);
    let best: { rank: Rank; length: number; moment: Moment } | undefined;
    forEachWarp(this.threadsIn(pixel, look), (place, lanes) => {
      const warp = this.warps[place]!;
      const [first, last] = [warp.clockAt(pixel.start), warp.clockAt(pixel.end)];
      const offer = (rank: Rank, lane: number, start: number, end: number): void => {
        const from = Math.max(start, first);
        const length = Math.min(end, last) - from;
        if (length <= 0 || (best && (rank - best.rank || length - best.length) <= 0)) return;
        const clock = Math.floor(from + length / 2);
        best = { rank, length, moment: { thread: place * WARP_SIZE + lane, clock } };
      };
      if (warp.clock === 0) offer(Rank.Running, firstLane(lanes), 0, warp.elapsed);
      forEachLane(lanes, (lane) => {
        offer(Rank.Waiting, lane, 0, warp.finish[lane]!);
        offer(Rank.Finished, lane, warp.finish[lane]!, warp.clock);
      });
      warp.forEachSpan(lanes, first, last, (span) => {
        const rank = slots[span.node] === slot ? Rank.RunningInSlot : Rank.Running;
        forEachLane(span.lanes & lanes, (lane) => {
          const finish = warp.finish[lane]!;
          const start = span.sum?.late ? Math.max(span.start, finish) : span.start;
          offer(
            rank,
            lane,
            start,
            span.sum?.late === false ? Math.min(span.end, finish) : span.end,
          );
        });
      });
    });
    return Promise.resolve(best?.moment ?? null);
  }

  warp({ thread }: Moment): Promise<Warp> {
    const warp = this.warps[thread >>> 5];
    return warp ? Promise.resolve(warp) : Promise.reject(new Error("There is no such thread."));
  }

  rowOf(thread: number, order: Order): Promise<number> {
    return Promise.resolve(this.ordered(order).indexOf(thread));
  }

  private threadsIn(window: Window, look: Look): Uint32Array {
    return this.ordered(look.order).subarray(window.first, window.first + window.count);
  }

  private ordered(order: Order): Uint32Array {
    if (!this.orders.has(order)) this.orders.set(order, this.sort(order));
    return this.orders.get(order)!;
  }

  private sort(order: Order): Uint32Array {
    const places = [...this.warps.entries()];
    if (order === "sm") places.sort(([, a], [, b]) => a.sm - b.sm || a.start - b.start);
    if (order === "start") places.sort(([, a], [, b]) => a.start - b.start);
    const role = ({ block, number }: Warp): string => this.launch.roleOf(block, number);
    if (order === "role")
      places.sort(([, a], [, b]) => Number(role(a) > role(b)) - Number(role(a) < role(b)));
    const threads: number[] = [];
    const durations = new Float32Array(this.warps.length * WARP_SIZE);
    for (const [place, warp] of places) {
      forEachLane(warp.launched, (lane) => {
        threads.push(place * WARP_SIZE + lane);
        durations[place * WARP_SIZE + lane] = warp.finish[lane]! * warp.stretch;
      });
    }
    if (order === "duration") threads.sort((a, b) => durations[b]! - durations[a]!);
    return Uint32Array.from(threads);
  }
}
