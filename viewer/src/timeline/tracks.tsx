import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { real } from "../format";
import { useLatest, useProfile, useSize } from "../hooks";
import { Problem } from "../parts/notices";
import { TimeAxis } from "../threads/axes";
import { wheelFactor } from "../threads/plot";
import { useView } from "../view";
import { gapBoxes } from "./gaps";
import { type Line, PADDING_PX, ROW_PX } from "./layout";
import type { Scene } from "./paint";
import { around, asPatch, between, fraction, stretched } from "./range";
import type { Box, Level, Linked, Range } from "./rows";
import { TrackPlot } from "./track";

const LEAST_DRAG_PX = 5;
// Tracks this near to those in sight are fetched too.
const MARGIN_PX = 300;

interface Drag {
  range: Range;
  from: number;
  to: number;
  pans: boolean;
}

interface Props {
  lines: Line[];
  range: Range;
  /** The selected interval, and those that go with it. */
  marked: Linked[];
  /** The selected idle gap. */
  gap?: Range;
}

function Marks({ lines, range, marked }: Props): JSX.Element {
  const places = marked.flatMap((box) => {
    const line = lines.find(({ track }) => track?.track === box.track);
    // A browser draws nothing for coordinates that are too large.
    const [left, right] = [box.start, box.end].map((ns) =>
      Math.min(Math.max(fraction(range, ns) * 100, -1000), 1000),
    ) as [number, number];
    return line ? { box, left, right, top: line.top + PADDING_PX + box.row * ROW_PX } : [];
  });
  const own = places.find(({ box }) => box.item === box.of);
  return (
    <svg aria-hidden="true">
      {places.map(({ box, left, right, top }) => (
        <g key={box.item}>
          <rect
            x={`${left}%`}
            y={top}
            width={`${Math.max(right - left, 0.1)}%`}
            height={ROW_PX - 1}
          />
          {own && box !== own.box && (
            <line
              x1={`${own.left}%`}
              y1={own.top + ROW_PX / 2}
              x2={`${left}%`}
              y2={top + ROW_PX / 2}
            />
          )}
        </g>
      ))}
    </svg>
  );
}

function Band({
  class: kind,
  left,
  right,
}: {
  class: string;
  left: number;
  right: number;
}): JSX.Element {
  const edge = (share: number): number => Math.min(Math.max(share, -0.1), 1.1) * 100;
  return <div class={kind} style={{ inset: `0 ${100 - edge(right)}% 0 ${edge(left)}%` }} />;
}

interface GapsProps {
  gpu: number;
  scene: Scene;
  onPick: (box: Box | undefined) => void;
  onOpen: (box: Box) => void;
}

function GapPlot({ gpu, ...rest }: GapsProps): JSX.Element {
  const { tables } = useProfile();
  const boxes = useMemo(() => gapBoxes(tables, gpu), [gpu]);
  return <TrackPlot label={`Idle gaps of GPU ${gpu}`} boxes={boxes} {...rest} />;
}

/** The tracks that are in sight, and all that the pointer does on them. */
export function Tracks({ lines, range, marked, gap }: Props): JSX.Element {
  const profile = useProfile();
  const { backend, palette } = profile;
  const leading = profile.tables
    .rows<{ kernel: string }>("kernel_times")
    .slice(0, palette.length)
    .map(({ kernel }) => profile.short(kernel));
  const { view, adjust, go } = useView();
  const [scroller, { height }] = useSize<HTMLDivElement>();
  const [overlay, { width }] = useSize<HTMLDivElement>();
  const [scrolled, setScrolled] = useState(0);
  const [drag, setDrag] = useState<Drag>();
  const dragged = useRef(false);

  const near = lines.filter(
    (line) =>
      line.top + line.height > scrolled - MARGIN_PX && line.top < scrolled + height + MARGIN_PX,
  );
  const search = view.get("search") ?? "";
  const tracks = near.flatMap((line) => line.track?.track ?? []);
  const query = { ...range, first: tracks[0] ?? 0, count: tracks.length, width, search };
  const slice = useLatest(
    async () => (width > 0 ? backend.timeline.slice(query) : undefined),
    JSON.stringify(query),
  );

  const own = marked.find((box) => box.item === box.of);
  useLayoutEffect(() => {
    const line = lines.find(({ track }) => own && track?.track === own.track);
    if (line && (line.top < scrolled || line.top + ROW_PX > scrolled + height)) {
      scroller.current!.scrollTop = line.top - height / 2;
    }
  }, [own?.item]);

  const across = (event: MouseEvent): number =>
    (event.clientX - overlay.current!.getBoundingClientRect().left) / width;
  const press = (event: PointerEvent): void => {
    const from = across(event);
    dragged.current = false;
    if (from < 0 || event.button > 1) return;
    setDrag({ range, from, to: from, pans: event.shiftKey || event.button === 1 });
  };
  const follow = (event: PointerEvent): void => {
    const to = Math.min(Math.max(across(event), 0), 1);
    if (!drag || (!dragged.current && Math.abs(to - drag.from) * width < LEAST_DRAG_PX)) return;
    dragged.current = true;
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    setDrag({ ...drag, to });
    if (drag.pans) adjust(asPatch(between(drag.range, drag.from - to, 1 + drag.from - to)));
  };
  const box =
    drag && !drag.pans && dragged.current
      ? ([Math.min(drag.from, drag.to), Math.max(drag.from, drag.to)] as const)
      : undefined;
  const release = (): void => {
    setDrag(undefined);
    if (box) go(asPatch(between(range, ...box)));
  };
  // Over the names, the wheel scrolls as usual.
  const turn = (event: WheelEvent): void => {
    if (across(event) >= 0) adjust(asPatch(stretched(range, across(event), wheelFactor(event))));
  };

  const scene = { range, search, palette, leading };
  const pick = (name: "item" | "gap") => (picked?: Box) =>
    dragged.current || adjust({ item: "", gap: "", [name]: picked?.item });
  const open = (picked: Box): void => go(around(picked));
  const last = lines.at(-1);
  return (
    <section class="panel tracks" aria-label="Tracks" aria-busy={slice.busy}>
      <TimeAxis window={range} label="Time from the run's start" />
      <div
        ref={scroller}
        class="scroller"
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
      >
        <div
          style={{ height: `${last ? last.top + last.height : 0}px` }}
          onPointerDown={press}
          onPointerMove={follow}
          onPointerUp={release}
          onPointerCancel={() => setDrag(undefined)}
          onWheel={turn}
        >
          {near.map(({ top, height: tall, title, track, gapsOf }) => (
            <div
              key={top}
              class={track || gapsOf !== undefined ? "track" : "group"}
              style={{ top: `${top}px`, height: `${tall}px` }}
            >
              <span class="clipped" title={title}>
                {title}
                {track?.rows === 0 && (
                  <small>
                    0 to {real(track.peak)} {track.unit}
                  </small>
                )}
              </span>
              {track && (
                <TrackPlot
                  label={`${track.group}, ${track.name}`}
                  {...{ track, scene }}
                  boxes={slice.value?.matching<Box>("boxes", "track", track.track) ?? []}
                  levels={slice.value?.matching<Level>("levels", "track", track.track)}
                  onPick={pick("item")}
                  onOpen={open}
                />
              )}
              {gapsOf !== undefined && (
                <GapPlot gpu={gapsOf} scene={scene} onPick={pick("gap")} onOpen={open} />
              )}
            </div>
          ))}
          <div ref={overlay} class="overlay">
            <Marks {...{ lines, range, marked }} />
            {gap && (
              <Band
                class="gap-band"
                left={fraction(range, gap.start)}
                right={fraction(range, gap.end)}
              />
            )}
            {box && <Band class="zoom-box" left={box[0]} right={box[1]} />}
          </div>
        </div>
      </div>
      {slice.error && <Problem text={slice.error} />}
    </section>
  );
}
