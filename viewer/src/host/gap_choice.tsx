import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { duration, instant } from "../format";
import { useProfile } from "../hooks";
import { toGap } from "../links";
import { Link, Select } from "../parts/controls";
import { gapCause } from "../timeline/gaps";
import { useView } from "../view";

// A saved page holds as many.
const LISTED_GAPS = 16;

/** Limits the page to one of the longest idle gaps, or to the one that the timeline led from. */
export function GapChoice({ current }: { current?: number }): JSX.Element {
  const profile = useProfile();
  const { go } = useView();
  const choices = useMemo(
    () =>
      [...profile.tables.rows("idle_gaps").entries()]
        .sort(([, a], [, b]) => b.duration_ns - a.duration_ns)
        .filter(([at], rank) => rank < LISTED_GAPS || at === current)
        .map(([at, gap]): [string, string] => [
          String(at),
          `${duration(gap.duration_ns)} at ${instant(gap.start_ns, gap.duration_ns / 10)}: ${gapCause(gap)}`,
        ]),
    [current],
  );
  return (
    <>
      <Select
        label="Idle gap"
        value={String(current ?? "")}
        choices={[["", "None: the whole run"], ...choices]}
        onChoose={(gap) => go({ gap, frame: "", top: "" })}
      />
      {current !== undefined && <Link to={toGap(profile, current)}>See it on the timeline</Link>}
    </>
  );
}
