import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { RankActivityRow } from "../data/schema";
import { percent } from "../format";
import { useProfile } from "../hooks";
import { Canvas, type Pen } from "../parts/canvas";
import { Swatch } from "../parts/controls";
import { type Point, Tooltip } from "../parts/notices";
import { TimeAxis } from "../threads/axes";
import type { Rank } from "./rows";

interface Props {
  ranks: Rank[];
  selected?: Rank;
  onOpen: (rank: Rank, slice?: RankActivityRow) => void;
}

const LABEL_PX = 16;

/** A row for each rank, over time. The colours are as strong as their shares of a slice. */
export function RanksPicture({ ranks, selected, onOpen }: Props): JSX.Element {
  const [computing = "", exposed = ""] = useProfile().palette;
  const [at, setAt] = useState<Point & { rank: Rank; slice?: RankActivityRow }>();
  const { start, end, busiest } = useMemo(
    () => ({
      start: ranks.reduce((least, rank) => Math.min(least, rank.start_ns), Infinity),
      end: ranks.reduce((most, rank) => Math.max(most, rank.end_ns), 0),
      busiest: ranks
        .flatMap((rank) => rank.slices)
        .reduce(
          (most, slice) => Math.max(most, slice.computing_share ?? 0, slice.exposed_share ?? 0),
          0,
        ),
    }),
    [ranks],
  );

  const pointed = (event: MouseEvent & { currentTarget: Element }): typeof at => {
    const box = event.currentTarget.getBoundingClientRect();
    const rank = ranks[Math.floor(((event.clientY - box.top) / box.height) * ranks.length)];
    const ns = start + ((event.clientX - box.left) / box.width) * (end - start);
    const slice = rank?.slices.find(
      (each) => each.start_ns <= ns && ns < each.start_ns + each.duration_ns,
    );
    return rank && { x: event.clientX, y: event.clientY, rank, slice };
  };
  const paint = (pen: Pen, width: number, height: number): void => {
    const x = (ns: number): number => Math.round(((ns - start) / (end - start)) * width);
    const y = (row: number): number => Math.round((row / ranks.length) * height);
    ranks.forEach(({ slices }, row) => {
      // Where rows are thinner than a pixel, they share it.
      const [top, tall] =
        height >= ranks.length
          ? [y(row), y(row + 1) - y(row)]
          : [(row / ranks.length) * height, height / ranks.length];
      for (const slice of slices) {
        const left = x(slice.start_ns);
        for (const [colour, share] of [
          [computing, slice.computing_share],
          [exposed, slice.exposed_share],
        ] as const) {
          if (!share) continue;
          pen.fillStyle = colour;
          pen.globalAlpha = share / busiest;
          pen.fillRect(
            left,
            top,
            x(slice.start_ns + slice.duration_ns) - left,
            tall - Number(tall > 8),
          );
        }
      }
    });
    pen.globalAlpha = 1;
  };
  const picture = useMemo(
    () => (
      <Canvas
        label="Ranks over time"
        draw={(pen, { width, height }) => paint(pen, width, height)}
      />
    ),
    [ranks],
  );

  return (
    <section class="panel ranks-picture">
      <p class="faint">
        <Swatch colour={computing} />
        computing
        <Swatch colour={exposed} />
        only communicating. A full colour is {percent(busiest)} of the time. Click a rank to open
        it.
      </p>
      <Canvas
        label="Ranks"
        draw={(pen, { width, height }, ink) => {
          const every = Math.ceil((LABEL_PX * ranks.length) / height);
          const middle = (row: number): number =>
            Math.min(Math.max(((row + 0.5) / ranks.length) * height, 6), height - 6);
          const chosen = selected ? ranks.indexOf(selected) : -1;
          pen.textAlign = "right";
          ranks.forEach(({ rank }, row) => {
            const isFree = chosen < 0 || Math.abs(middle(row) - middle(chosen)) >= LABEL_PX;
            if (row !== chosen && (row % every !== 0 || !isFree)) return;
            pen.fillStyle = row === chosen ? ink.accent : ink.faint;
            pen.fillText(row === chosen ? `${rank} ›` : `${rank}`, width - 6, middle(row));
          });
        }}
      />
      <div
        class="ranks-plot"
        onMouseMove={(event) => setAt(pointed(event))}
        onMouseLeave={() => setAt(undefined)}
        onClick={(event) => {
          const clicked = pointed(event);
          if (clicked) onOpen(clicked.rank, clicked.slice);
        }}
      >
        {picture}
      </div>
      <TimeAxis window={{ start, end }} label="Time" />
      {at && (
        <Tooltip at={at}>
          <b>
            Rank {at.rank.rank} on {at.rank.host}
          </b>
          {at.slice && <div>{percent(at.slice.computing_share)} computing</div>}
          {at.slice && <div>{percent(at.slice.exposed_share)} only communicating</div>}
        </Tooltip>
      )}
    </section>
  );
}
