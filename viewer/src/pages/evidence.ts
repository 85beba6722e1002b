import type { Profile } from "../data/profile";
import type { AdviceRow } from "../data/schema";
import {
  toCounters,
  toGap,
  toHostDuring,
  toPhases,
  toProbes,
  toPythonLine,
  toRanks,
  toSource,
  toTable,
  toThreads,
  toTimeline,
  toTree,
} from "../links";
import { probeCures } from "../probes/waste";
import { gapAround } from "../timeline/gaps";
import type { Patch } from "../view";

/** The order of threads that shows a waste best. */
const THREAD_ORDERS: Record<string, string> = {
  lane_imbalance: "duration",
  late_wave: "start",
  tail: "sm",
};

/** The views that show what a piece of advice rests on, each after its title. */
export function evidenceOf(profile: Profile, change: AdviceRow): [string, Patch][] {
  const { tables } = profile;
  const { kind, basis, id, process, start_ns, end_ns } = change;
  const kernel = change.kernel ?? "";
  const has = (table: string): boolean => tables.matching(table, "kernel", kernel).length > 0;
  const callee = profile.named(change.function ?? "");
  const threads = toThreads(profile, new Map(), kernel, callee);
  const gap = gapAround(tables, change);
  const isProbed = id === null && probeCures(tables, kernel).some((cure) => cure.kind === kind);
  const hasTimeline = tables.has("timeline_tracks");
  const isOfRanks =
    ["slow_rank", "late_rank", "exposed_communication"].includes(kind) ||
    (!hasTimeline && process !== null);
  const links: [string, Patch | false | undefined][] = [
    ["See the ranks", isOfRanks && tables.has("job") && toRanks(process)],
    [
      "See it on the timeline",
      start_ns !== null &&
        hasTimeline && {
          ...(gap === undefined ? toTimeline(start_ns, end_ns) : toGap(profile, gap)),
          process: process ?? "",
        },
    ],
    ["See what the host did", gap !== undefined && toHostDuring(profile, gap)],
    ["See the line and its operators", toPythonLine(profile, change)],
    ["See its counters", id !== null && toCounters(id)],
    [
      "See the trials",
      id !== null && basis === "measured" && has("trials") && toCounters(id, "trials"),
    ],
    [
      "See the line and its SASS",
      change.file !== null && has("source_kernels") && toSource(profile, kernel, change),
    ],
    ["See the probes", isProbed && toProbes(profile, kernel, kind)],
    ["See the phases", kind.startsWith("pipeline_") && toPhases(profile, kernel)],
    ["See the threads", threads && { ...threads, order: THREAD_ORDERS[kind] ?? "" }],
    ["See the call and its source", callee && has("tree") && toTree(profile, kernel, callee)],
    ["See the experiment", kind === "limiter" && toTable("limiter", kernel)],
    ["See the clocks and power", kind === "throttling" && toTable("sensors")],
  ];
  return links.filter((link): link is [string, Patch] => !!link[1]);
}
