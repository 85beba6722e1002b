import type { Place } from "../data/rows";
import type { ProbeLinesRow, ProbeOpcodesRow, ProbeUnitsRow } from "../data/schema";
import { place } from "../format";

/** A row of any of these three tables. */
export type ProbeValue = Omit<ProbeOpcodesRow, "opcode"> &
  Partial<ProbeLinesRow & ProbeOpcodesRow & ProbeUnitsRow>;

export interface Tally {
  sum: number;
  /** Of a histogram. */
  buckets: Map<number, number>;
}

/** A line, an opcode, or a warp, block or SM, with its figures by `figureId`. */
export interface Subject extends Place {
  key: string;
  name: string | number;
  figures: Map<string, Tally>;
}

export function figureId({ probe, figure }: ProbeValue): string {
  return `${probe}: ${figure}`;
}

export function pivot(values: ProbeValue[]): Subject[] {
  const subjects = new Map<string, Subject>();
  for (const row of values) {
    const { file = null, line = null, opcode, unit, bucket, value } = row;
    const key = String(opcode ?? unit ?? `${file}:${line}`);
    const name = opcode ?? unit ?? (place({ file, line }) || "(no line)");
    const subject = subjects.get(key) ?? {
      key,
      name,
      file,
      line,
      figures: new Map<string, Tally>(),
    };
    subjects.set(key, subject);
    const tally = subject.figures.get(figureId(row)) ?? {
      sum: 0,
      buckets: new Map<number, number>(),
    };
    subject.figures.set(figureId(row), tally);
    tally.sum += value;
    if (bucket !== null) tally.buckets.set(bucket, value);
  }
  return [...subjects.values()];
}
