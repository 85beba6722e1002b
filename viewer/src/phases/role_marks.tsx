import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Window } from "../data/backend";
import { type Size, useLatest, useProfile, useSize } from "../hooks";
import { type Frame, placeOf } from "../threads/frame";
import { WARP_SIZE } from "../threads/lanes";
import type { Launch } from "../threads/launch";
import "./phases.css";

const LABEL_PX = 14;
const MOST_BLOCKS = 4;
const MOST_ARROWS = 300;

/** See src/view/threads/launch_view.h. */
interface Handoff {
  block: number;
  from: number;
  to: number;
  arrival: number;
  resume: number;
}

interface Band {
  name: string;
  top: number;
  bottom: number;
}

interface Props {
  launch: Launch;
  frame: Frame;
  window: Window;
}

/** Where the frame's rows of each name lie. They must be neighbours. */
function bandsOf(
  { frame, window }: Props,
  size: Size,
  nameOf: (block: number, warp: number) => string,
): Band[] {
  const [, top, , height] = placeOf(frame, window, size);
  const { rows } = frame.picture;
  const bands: Band[] = [];
  for (const [at, { block, thread }] of rows.entries()) {
    const name = nameOf(block, Math.floor(thread / WARP_SIZE));
    const y = top + (at * height) / rows.length;
    if (bands.at(-1)?.name !== name) bands.push({ name, top: y, bottom: y });
    bands.at(-1)!.bottom = y + height / rows.length;
  }
  return bands;
}

function Arrows({ size, blocks, ...props }: Props & { size: Size; blocks: number[] }): JSX.Element {
  const { launch, window } = props;
  const { backend } = useProfile();
  const asked = useMemo(() => new Map<number, Promise<Handoff[]>>(), [launch]);
  const ask = (block: number): Promise<Handoff[]> => {
    if (!asked.has(block))
      asked.set(
        block,
        backend.handoffs(launch.key, block).then((tables) => tables.rows<Handoff>("handoffs")),
      );
    return asked.get(block)!;
  };
  const { value, error, busy } = useLatest(
    async () => (await Promise.all(blocks.map(ask))).flat(),
    `${launch.key} ${blocks.join()}`,
  );
  const warps = new Map(
    bandsOf(props, size, (block, warp) => `${block} ${warp}`).map((band) => [
      band.name,
      (band.top + band.bottom) / 2,
    ]),
  );
  const xOf = (ns: number): number =>
    ((ns - window.start) / (window.end - window.start)) * size.width;
  const lines = (value ?? [])
    .filter(({ arrival, resume }) => resume >= window.start && arrival <= window.end)
    .flatMap(({ block, from, to, arrival, resume }) => {
      const [y1, y2] = [warps.get(`${block} ${from}`), warps.get(`${block} ${to}`)];
      return y1 === undefined || y2 === undefined
        ? []
        : { x1: xOf(arrival), y1, x2: xOf(resume), y2 };
    });
  if (error) return <p>{error}</p>;
  if (lines.length > MOST_ARROWS) return <p>Zoom in time to see what ended each wait.</p>;
  return (
    <svg role="img" aria-label="Arrows to the ends of waits" aria-busy={busy}>
      <marker
        id="arrowhead"
        viewBox="0 0 2 2"
        refX="2"
        refY="1"
        markerWidth="6"
        markerHeight="6"
        orient="auto"
      >
        <path d="M0 0L2 1L0 2z" />
      </marker>
      {lines.map((line, at) => (
        <line key={at} {...line} marker-end="url(#arrowhead)" />
      ))}
    </svg>
  );
}

/** Over the thread view: the warps' roles, and an arrow to each wait's end from what ended it. */
export function RoleMarks(props: Props): JSX.Element {
  const { launch, frame } = props;
  const [box, size] = useSize<HTMLDivElement>();
  const { order } = frame.look;
  const blocks = [...new Set(frame.picture.rows.map((row) => row.block))];
  const titleOf = (block: number, warp: number): string =>
    `${order === "role" ? "" : `Block ${block}: `}${launch.roleOf(block, warp)}`;
  return (
    <div ref={box} class="role-marks">
      {/* The order by duration takes warps apart. */}
      {order !== "duration" && (
        <>
          {bandsOf(props, size, titleOf)
            .filter(({ top, bottom }) => bottom - top >= LABEL_PX)
            .map(({ name, top }) => (
              <div key={top} class="role" style={{ top: `${top}px` }}>
                <span>{name}</span>
              </div>
            ))}
          {blocks.length <= MOST_BLOCKS ? (
            <Arrows {...{ ...props, size, blocks }} />
          ) : (
            order !== "role" && (
              <p>Zoom in on a block to see its roles, and what ended each wait.</p>
            )
          )}
        </>
      )}
    </div>
  );
}
