// The views that pages link to in each other.
import type { Profile } from "./data/profile";
import type { NameRow, Place } from "./data/rows";
import { WHOLE } from "./threads/window";
import { around, WORKING_TIME } from "./timeline/range";
import type { Patch, View } from "./view";

const FRESH: Patch = { search: "", sort: "" };

/** Forgets what holds for one launch only. */
export const UNZOOMED: Patch = { ...WHOLE, thread: "", depth: "" };

/** Keeps the zoom if the launch stays the same. */
export function toLaunch(view: View, key: string): Patch {
  return {
    ...FRESH,
    page: "threads",
    launch: key,
    focus: "",
    ...(view.get("launch") === key ? {} : UNZOOMED),
  };
}

/** Stays with the launch that was last shown, if it is this kernel's. */
export function toThreads(
  profile: Profile,
  view: View,
  kernel: string,
  focus?: NameRow,
): Patch | undefined {
  const id = profile.named(kernel)?.id;
  const shown = view.get("launch");
  const key = shown && profile.kernelOf(shown) === kernel ? shown : profile.longestLaunch(kernel);
  if (key === undefined || !profile.backend.hasThreads(key)) return undefined;
  return {
    ...toLaunch(view, key),
    kernel: id,
    focus: focus && focus.name !== kernel ? focus.id : "",
  };
}

/** Selects the calling context `node`, or else the largest of `callee`. */
export function toTree(profile: Profile, kernel: string, callee?: NameRow, node?: number): Patch {
  return {
    ...FRESH,
    page: "tree",
    kernel: profile.named(kernel)?.id,
    function: callee?.id,
    node,
    root: "",
  };
}

/** Shows a stretch of time, or else the GPUs' work. */
export function toTimeline(start: number | null = null, end: number | null = null): Patch {
  const shown = start === null || end === null ? WORKING_TIME : around({ start, end });
  return { ...FRESH, page: "timeline", item: "", gap: "", process: "", ...shown };
}

/** `gap` is a place in the table "idle_gaps". */
export function toGap(profile: Profile, gap: number): Patch {
  const { start_ns, duration_ns } = profile.tables.rows("idle_gaps")[gap]!;
  return { ...toTimeline(start_ns, start_ns + duration_ns), gap };
}

/** Only `record --cpu` tells when the host did what. */
export function toHostDuring(profile: Profile, gap: number): Patch | undefined {
  if (!profile.tables.has("host_threads")) return undefined;
  return { ...FRESH, page: "host", gap, frame: "", top: "", measure: "" };
}

export function toRanks(process: number | null): Patch {
  return { ...FRESH, page: "ranks", process: process ?? "" };
}

export function toCounters(id: number, part?: "trials"): Patch {
  return { ...FRESH, page: "counters", id, part };
}

/** Nothing unless the line launched work. */
export function toPythonLine(profile: Profile, { file, line }: Place): Patch | undefined {
  if (!profile.tables.matching("python_lines", "file", file).some((row) => row.line === line))
    return undefined;
  return { ...FRESH, page: "python", list: "python_lines", file: file!, line: line! };
}

export function toMemory(profile: Profile): Patch {
  return profile.tables.has("python_lines")
    ? { ...FRESH, page: "python", list: "memory_lines" }
    : toTable("memory_lines");
}

/** `cure` is the kind of a finding. */
export function toProbes(profile: Profile, kernel: string, cure = ""): Patch {
  return {
    ...FRESH,
    page: "probes",
    kernel: profile.named(kernel)?.id,
    cure,
    by: "",
    file: "",
    line: "",
  };
}

export function toPhases(profile: Profile, kernel: string): Patch {
  return { ...FRESH, page: "phases", kernel: profile.named(kernel)?.id };
}

export function toTable(table: string, search = ""): Patch {
  return { ...FRESH, page: "tables", table, search };
}

export function toSource(profile: Profile, kernel: string, at?: Place): Patch {
  return {
    ...FRESH,
    page: "source",
    kernel: profile.named(kernel)?.id,
    file: at?.file ?? "",
    line: at?.line ?? "",
  };
}
