import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count, duration, instant, percent, real } from "../format";
import { Canvas } from "../parts/canvas";
import { type Point, Tooltip } from "../parts/notices";
import { PADDING_PX, ROW_PX } from "./layout";
import { paintBoxes, paintLevels, type Scene } from "./paint";
import type { Box, Level, Range, Track } from "./rows";

const REACH_PX = 3;

function nearest<T extends Range>(items: T[], range: Range, event: MouseEvent): T | undefined {
  const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
  const pixelNs = (range.end - range.start) / width;
  const ns = range.start + (event.clientX - left) * pixelNs;
  let best: T | undefined;
  let least = REACH_PX * pixelNs;
  for (const item of items) {
    const distance = Math.max(item.start - ns, ns - item.end, 0);
    if (distance < least) [best, least] = [item, distance];
  }
  return best;
}

function BoxText({ box }: { box: Box }): JSX.Element {
  const length = box.end - box.start;
  const when = `${duration(length)} from ${instant(box.start, length / 10)}`;
  return box.count === 1 ? (
    <>
      <strong>{box.name}</strong>
      <p>{when}</p>
    </>
  ) : (
    <>
      <strong>{count(box.count)} events</strong>, among them {box.name}
      <p>
        They take {percent(box.busy_ns / length)} of the {when}.
      </p>
      <p class="faint">Double-click to zoom in.</p>
    </>
  );
}

function LevelText({ level, track }: { level: Level; track: Track }): JSX.Element {
  return (
    <>
      {track.name}:{" "}
      <strong>
        {real(level.mean)} {track.unit}
      </strong>
      {level.high > level.low && ` (${real(level.low)} to ${real(level.high)})`}
    </>
  );
}

interface Props {
  label: string;
  /** Without one, the boxes stand in one row. */
  track?: Track;
  boxes: Box[];
  levels?: Level[];
  scene: Scene;
  onPick: (box: Box | undefined) => void;
  onOpen: (box: Box) => void;
}

export function TrackPlot({
  label,
  track,
  boxes,
  levels = [],
  scene,
  onPick,
  onOpen,
}: Props): JSX.Element {
  const [hover, setHover] = useState<{ at: Point; text: JSX.Element }>();
  const boxAt = (event: MouseEvent): Box | undefined => {
    const { top } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    const row = Math.floor((event.clientY - top - PADDING_PX) / ROW_PX);
    const inRow = boxes.filter(
      (box) => box.row === Math.min(Math.max(row, 0), (track?.rows ?? 1) - 1),
    );
    return nearest(inRow, scene.range, event);
  };
  const follow = (event: PointerEvent): void => {
    const [box, level] = [boxAt(event), nearest(levels, scene.range, event)];
    const text =
      (box && <BoxText box={box} />) ?? (level && track && <LevelText {...{ level, track }} />);
    setHover(
      text && !event.buttons ? { at: { x: event.clientX, y: event.clientY }, text } : undefined,
    );
  };
  const open = (event: MouseEvent): void => {
    const box = boxAt(event);
    if (box) onOpen(box);
  };
  return (
    <div
      class="track-plot"
      onPointerMove={follow}
      onPointerLeave={() => setHover(undefined)}
      onWheel={() => setHover(undefined)}
      onClick={(event) => onPick(boxAt(event))}
      onDblClick={open}
    >
      <Canvas
        label={label}
        draw={(pen, size, ink) =>
          track?.rows === 0
            ? paintLevels(pen, size, ink, scene.range, levels, track.peak)
            : paintBoxes(pen, size, ink, scene, boxes)
        }
      />
      {hover && <Tooltip at={hover.at}>{hover.text}</Tooltip>}
    </div>
  );
}
