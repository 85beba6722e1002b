// The table "idle_gaps". A gap goes by its place there.
import type { AdviceRow, IdleGapsRow } from "../data/schema";
import type { Tables } from "../data/tables";
import { duration, words } from "../format";
import type { Box, Range } from "./rows";

const CAUSES: Record<string, string> = {
  start_up: "start-up",
  recording: "held up by the recording",
  host: "waits for the host",
  mpi: "waits for MPI",
  sync: "runs dry after a sync",
  launch: "waits for a launch",
  other: "launched work does not start",
};

export function gapRange({ start_ns, duration_ns }: IdleGapsRow): Range {
  return { start: start_ns, end: start_ns + duration_ns };
}

/** A gap has the cause of its own part, even where the recording took most of it. */
function mainCause({ cause, recording_ns, duration_ns }: IdleGapsRow): string {
  return cause !== "start_up" && 2 * recording_ns >= duration_ns ? "recording" : cause;
}

export function gapCause(gap: IdleGapsRow): string {
  return CAUSES[mainCause(gap)] ?? words(gap.cause);
}

/** As is_lost in src/view/timeline/working_span.h. */
function isLost(gap: IdleGapsRow): boolean {
  return !["start_up", "recording"].includes(mainCause(gap));
}

export function gapBoxes(tables: Tables, gpu: number): Box[] {
  return tables.rows("idle_gaps").flatMap((gap, item): Box[] =>
    gap.gpu !== gpu
      ? []
      : [
          {
            ...gapRange(gap),
            track: -1,
            row: 0,
            name: `${duration(gap.duration_ns)}: ${gapCause(gap)}`,
            look: isLost(gap) ? "lost" : "wait",
            count: 1,
            busy_ns: gap.duration_ns,
            item,
          },
        ],
  );
}

/** The gap that a finding's worst instance lies in, if it does. */
export function gapAround(
  tables: Tables,
  { start_ns, end_ns, process }: Pick<AdviceRow, "start_ns" | "end_ns" | "process">,
): number | undefined {
  if (start_ns === null || end_ns === null) return undefined;
  const at = tables
    .rows("idle_gaps")
    .findIndex(
      (gap) => gap.process === process && gap.start_ns <= start_ns && gapRange(gap).end >= end_ns,
    );
  return at < 0 ? undefined : at;
}
