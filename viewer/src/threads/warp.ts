import type { Reader } from "../data/reader";
import { firstWhere } from "../data/sorted";
import { forEachLane, WARP_SIZE } from "./lanes";

/** Some lanes ran in one node, on their warp's clock. */
export interface Span {
  start: number;
  end: number;
  node: number;
  lanes: number;
  /** Only where calls were summed: the time that the lanes ran, and whether they had finished. */
  sum?: { runningNs: number; late: boolean };
}

/** A warp as src/view/threads/spans.h writes it. */
export class Warp {
  readonly block: number;
  readonly number: number;
  readonly sm: number;
  readonly launched: number;
  readonly start: number;
  readonly elapsed: number;
  readonly clock: number;
  readonly finish: number[] = new Array<number>(WARP_SIZE).fill(0);
  readonly grain: number;
  readonly spans: Span[] = [];
  private readonly covered: [number, number];

  constructor(reader: Reader) {
    this.block = reader.varint();
    this.number = reader.varint();
    this.sm = reader.varint();
    this.launched = reader.varint() | 0;
    this.start = reader.varint();
    this.elapsed = reader.varint();
    this.clock = reader.varint();
    forEachLane(this.launched, (lane) => (this.finish[lane] = this.clock - reader.varint()));
    this.covered = [reader.varint(), reader.varint()];
    this.grain = reader.varint();
    for (let left = reader.varint(), start = 0, lanes = 0; left > 0; left--) {
      start += reader.varint();
      const [end, node] = [start + reader.varint(), reader.varint()];
      lanes ^= reader.varint();
      const sum = this.grain > 0 ? reader.varint() : 0;
      this.spans.push({
        start,
        end,
        node,
        lanes,
        sum: sum > 0 ? { runningNs: Math.floor(sum / 2), late: sum % 2 === 1 } : undefined,
      });
    }
  }

  /** The probes' cost is spread evenly over the warp's life. */
  get stretch(): number {
    return this.clock > 0 ? this.elapsed / this.clock : 1;
  }

  /** Whether it has all the spans of the lanes that were asked for. */
  get whole(): boolean {
    return this.covered[0] === 0 && this.covered[1] === this.clock;
  }

  covers(clock: number): boolean {
    return this.whole || (clock >= this.covered[0] && clock <= this.covered[1]);
  }

  clockAt(launchNs: number): number {
    return (launchNs - this.start) / this.stretch;
  }

  timeAt(clock: number): number {
    return this.start + clock * this.stretch;
  }

  /** Visits the spans of any of `lanes` that touch a range. */
  forEachSpan(lanes: number, from: number, to: number, visit: (span: Span) => void): void {
    let at = firstWhere(this.spans, (span) => span.end >= from);
    for (let span; (span = this.spans[at]) && span.start <= to; at++) {
      if (span.lanes & lanes) visit(span);
    }
  }
}
