import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { RankActivityRow } from "../data/schema";
import { count, duration } from "../format";
import { useProfile } from "../hooks";
import { toTimeline } from "../links";
import { Bar } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable, Problem } from "../parts/notices";
import { numberIn, useView } from "../view";
import { Collectives } from "./collectives";
import { RanksPicture } from "./picture";
import "./ranks.css";
import { type Rank, ranksIn } from "./rows";

function columnsOf(ranks: Rank[]): Column<Rank>[] {
  const longest = ranks.reduce((most, rank) => Math.max(most, rank.computing_ns), 0);
  const columns: Column<Rank>[] = [
    { id: "rank", title: "Rank", value: (row) => row.rank },
    { id: "host", title: "Host", text: true, value: (row) => row.host },
    {
      id: "computing_ns",
      title: "Computing",
      help: "The time of its kernels, without those of NCCL and NVSHMEM.",
      value: (row) => row.computing_ns,
      show: (row) => <Bar share={row.computing_ns / longest}>{duration(row.computing_ns)}</Bar>,
    },
    {
      id: "exposed_ns",
      title: "Only communicating",
      help: "It was in MPI, NCCL or NVSHMEM, and no other kernel ran. Waits for other ranks count.",
      value: (row) => row.exposed_ns,
      show: (row) => duration(row.exposed_ns),
    },
    {
      id: "copy_ns",
      title: "Copies",
      value: (row) => row.copy_ns,
      show: (row) => duration(row.copy_ns),
    },
    {
      id: "launches",
      title: "Launches",
      value: (row) => row.launches,
      show: (row) => count(row.launches),
    },
  ];
  return columns.filter(({ value }) => ranks.some((rank) => value(rank) !== null));
}

export function RanksPage(): JSX.Element {
  const { tables, backend } = useProfile();
  const { view, go } = useView();
  const ranks = useMemo(() => ranksIn(tables), []);
  const columns = useMemo(() => columnsOf(ranks), []);
  const [problem, setProblem] = useState("");
  const selected = ranks.find(({ process }) => process === numberIn(view, "process"));

  const open = ({ rank, process }: Rank, slice?: RankActivityRow): void => {
    const timeline = slice
      ? toTimeline(slice.start_ns, slice.start_ns + slice.duration_ns)
      : toTimeline();
    if (tables.has("timeline_tracks")) {
      go({ ...timeline, process: process ?? "" });
    } else if (backend.rankAddress) {
      const state = { ...timeline, theme: view.get("theme") };
      const pairs = Object.entries(state).flatMap(([name, value]) =>
        value ? [[name, String(value)]] : [],
      );
      location.assign(`${backend.rankAddress(rank)}#${new URLSearchParams(pairs).toString()}`);
    } else {
      setProblem(`This page does not hold that rank. \`warpglass view --rank ${rank}\` shows it.`);
    }
  };

  return (
    <div class="ranks">
      <CutTable name="rank_activity" />
      {problem && <Problem text={problem} />}
      <RanksPicture ranks={ranks} selected={selected} onOpen={open} />
      <section class="panel">
        <Grid
          label="Ranks"
          rows={ranks}
          columns={columns}
          sort="-computing_ns"
          keyOf={(row) => String(row.process)}
          selected={(row) => row === selected}
          onClick={(row) => open(row)}
        />
      </section>
      <Collectives />
    </div>
  );
}
