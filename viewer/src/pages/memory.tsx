import type { JSX } from "preact";
import type { MemoryPeaksRow } from "../data/schema";
import { place, scaled } from "../format";
import { useProfile } from "../hooks";
import { toMemory, toTimeline } from "../links";
import { Link } from "../parts/controls";

const MOST_PEAKS = 4;
// Of the run, on each side of a peak.
const SHARE_AROUND = 0.02;

function Peak({ peak }: { peak: MemoryPeaksRow }): JSX.Element {
  const profile = useProfile();
  const { process, gpu, allocator, allocated_bytes, reserved_bytes, time_ns } = peak;
  const largest = profile.tables
    .matching("memory_lines", "process", process)
    .filter((row) => row.gpu === gpu && row.allocator === allocator && row.file !== null)
    .sort((a, b) => b.bytes - a.bytes)[0];
  const run = profile.tables.matching("processes", "process", process)[0];
  const reach = run ? (run.end_ns - run.start_ns) * SHARE_AROUND : 0;
  return (
    <li class="links">
      <span>
        <strong>{scaled(allocated_bytes, "B")}</strong> from{" "}
        {allocator === "pytorch" ? "PyTorch" : "CUDA"} on GPU {gpu}
        {profile.run.processes > 1 && ` in process ${process}`}
        {reserved_bytes !== null && `, of ${scaled(reserved_bytes, "B")} reserved`}
        {largest && `; ${place(largest)} holds ${scaled(largest.bytes, "B")}`}
      </span>
      {largest && <Link to={toMemory(profile)}>See what holds it</Link>}
      <Link to={{ ...toTimeline(time_ns - reach, time_ns + reach), process: process ?? "" }}>
        See the peak on the timeline
      </Link>
    </li>
  );
}

/** The highest peaks of device memory. */
export function MemoryPeaks(): JSX.Element {
  const peaks = [...useProfile().tables.rows("memory_peaks")].sort(
    (a, b) => b.allocated_bytes - a.allocated_bytes,
  );
  return (
    <section class="wide" aria-label="Memory">
      <h3>Memory at the peak</h3>
      <ul class="panel padded">
        {peaks.slice(0, MOST_PEAKS).map((peak, at) => (
          <Peak key={at} peak={peak} />
        ))}
      </ul>
    </section>
  );
}
