import type { JSX } from "preact";
import type { LanesRow } from "../data/schema";
import { count, duration, real } from "../format";
import { useProfile } from "../hooks";
import { toThreads, toTree } from "../links";
import { Link, Swatch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { useView } from "../view";

const SHARES = [
  ["active_share", "running", "active"],
  ["path_wait_share", "waiting for other lanes", "waiting"],
  ["finished_early_share", "finished before its warp", "finished"],
  ["never_launched_share", "no thread in the lane", "unused"],
  ["sm_idle_share", "on an idle SM", "idle"],
] as const;

function Shares({ row }: { row: LanesRow }): JSX.Element {
  return (
    <span class="shares">
      {SHARES.map(([column, text, kind]) => {
        const share = (row[column] ?? 0) * 100;
        if (share === 0) return null;
        const most = kind === "active" && !row.makes_calls ? "≤" : "";
        return (
          <span
            key={column}
            class={kind}
            style={{ width: `${share}%` }}
            title={`${most}${share.toFixed(1)}% ${text}`}
          >
            {share >= 6 && `${most}${Math.round(share)}%`}
          </span>
        );
      })}
    </span>
  );
}

/** Where each kernel's lane time went. */
export function LaneUse(): JSX.Element {
  const profile = useProfile();
  const { view, go } = useView();
  const columns: Column<LanesRow>[] = [
    {
      id: "kernel",
      title: "Kernel",
      text: true,
      value: (row) => row.kernel,
      show: (row) => (
        <Link to={toTree(profile, row.kernel)} title={row.kernel}>
          {profile.short(row.kernel)}
        </Link>
      ),
    },
    {
      id: "launches",
      title: "Launches",
      value: (row) => row.launches,
      show: (row) => count(row.launches),
    },
    {
      id: "time",
      title: "Time",
      help: "With the probes",
      value: (row) => row.duration_ns,
      show: (row) => duration(row.duration_ns),
    },
    {
      id: "lanes",
      title: "Active lanes",
      help: "Of a warp's 32",
      value: (row) => row.mean_active_lanes,
      show: (row) =>
        (row.makes_calls || row.mean_active_lanes === null ? "" : "≤") +
        real(row.mean_active_lanes),
    },
    {
      id: "shares",
      title: "Lane time",
      text: true,
      value: (row) => row.active_share,
      show: (row) => <Shares row={row} />,
    },
  ];
  return (
    <section class="wide">
      <h3>Kernels</h3>
      <div class="panel">
        <Grid
          label="Kernels"
          rows={profile.tables.rows("lanes")}
          columns={columns}
          keyOf={(row) => row.kernel}
          onOpen={(row) => go(toThreads(profile, view, row.kernel) ?? {})}
        />
        <div class="keys faint padded">
          {SHARES.map(([, text, kind]) => (
            <span key={kind}>
              <Swatch colour={`var(--share-${kind})`} />
              {text}
            </span>
          ))}
          {profile.tables.rows("lanes").some((row) => !row.makes_calls) && (
            <span>≤ marks a kernel without calls, whose waiting cannot be seen.</span>
          )}
        </div>
      </div>
    </section>
  );
}
