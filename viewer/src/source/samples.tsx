import type { JSX } from "preact";
import type { Place } from "../data/rows";
import type { SourceFunctionsRow, SourceKernelsRow } from "../data/schema";
import { count, percent, words } from "../format";
import { useProfile } from "../hooks";
import { Bar, Swatch } from "../parts/controls";
import type { Column } from "../parts/grid";

/** A row of any table of samples. */
export type Samples = Omit<SourceKernelsRow, "launches" | "dropped_samples" | "note">;
/** One of a line, a function, a file or an instruction. A file has no line. */
export type PlacedSamples = Samples & Pick<Place, "file"> & Partial<SourceFunctionsRow>;

const NAMED_STALLS = 7;

function stallsOf(row: Samples): [string, number][] {
  return (Object.entries(row) as [string, number][])
    .filter(([column, samples]) => column.startsWith("stall_") && samples > 0)
    .map(([column, samples]): [string, number] => [column.slice("stall_".length), samples])
    .sort(([, a], [, b]) => b - a);
}

export function chiefStall(row: Samples): string | null {
  return stallsOf(row)[0]?.[0] ?? null;
}

/** The kernel's commonest reasons have a colour each. */
function colouredStalls(kernel: Samples): string[] {
  return stallsOf(kernel)
    .slice(0, NAMED_STALLS)
    .map(([reason]) => reason);
}

function StallBar({ row, coloured }: { row: Samples; coloured: string[] }): JSX.Element {
  const profile = useProfile();
  const stalls = stallsOf(row);
  return (
    <span
      class="stalls"
      title={stalls.map(([reason, samples]) => `${words(reason)}: ${count(samples)}`).join("\n")}
    >
      <span>
        {stalls.map(([reason, samples]) => (
          <i
            key={reason}
            style={{ flex: samples, background: profile.colour(coloured.indexOf(reason)) }}
          />
        ))}
      </span>
      {words(stalls[0]?.[0] ?? "")}
    </span>
  );
}

export function StallKeys({ kernel }: { kernel: Samples }): JSX.Element {
  const profile = useProfile();
  return (
    <div class="keys faint">
      {stallsOf(kernel)
        .slice(0, NAMED_STALLS)
        .map(([reason, samples], slot) => (
          <span key={reason}>
            <Swatch colour={profile.colour(slot)} />
            {words(reason)} {percent(samples / kernel.samples)}
          </span>
        ))}
    </div>
  );
}

export function SampleShare({
  samples,
  kernel,
}: {
  samples: number;
  kernel: Samples;
}): JSX.Element | null {
  if (samples === 0) return null;
  return (
    <Bar share={samples / kernel.samples}>
      <span title={`${count(samples)} samples`}>{percent(samples / kernel.samples)}</span>
    </Bar>
  );
}

/** The columns that instructions and their sums share. Those that the profile lacks are left out. */
export function sampleColumns<Row extends Samples>(kernel: Samples): Column<Row>[] {
  const coloured = colouredStalls(kernel);
  const counts = [
    ["executed", "Executed", "Instructions that warps executed"],
    ["live_registers", "Live", "The most registers that are live here"],
  ] as const;
  return [
    {
      id: "samples",
      title: "Samples",
      value: (row) => row.samples,
      show: (row) => <SampleShare samples={row.samples} kernel={kernel} />,
    },
    {
      id: "stalls",
      title: "Stalls",
      help: "Why the sampled warps did not issue, and the commonest reason",
      text: true,
      value: chiefStall,
      show: (row) => <StallBar row={row} coloured={coloured} />,
    },
    ...counts.flatMap(([id, title, help]): Column<Row>[] =>
      kernel[id] === null
        ? []
        : [{ id, title, help, value: (row) => row[id], show: (row) => count(row[id]) }],
    ),
  ];
}
