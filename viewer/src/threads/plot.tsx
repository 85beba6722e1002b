import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Moment, ThreadSource, Window } from "../data/backend";
import type { Point } from "../parts/notices";
import { RoleMarks } from "../phases/role_marks";
import { useView } from "../view";
import type { Frame } from "./frame";
import { Hover, type Spot } from "./hover";
import { ThreadPicture } from "./picture";
import { panned, part, pixelWindow, zoomed } from "./window";

const LEAST_DRAG_PX = 5;

interface Props {
  source: ThreadSource;
  frame?: Frame;
  window: Window;
  selectedRow?: number;
  move: (window: Window, step?: boolean) => void;
  onOpen: (thread: number) => void;
}

interface Drag {
  window: Window;
  from: Point;
  to: Point;
  pans: boolean;
  moved: boolean;
}

/** As fractions of the element that listens. */
export function pointOf(event: MouseEvent): Point {
  const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
  const within = (value: number): number => Math.min(Math.max(value, 0), 1);
  return {
    x: within((event.clientX - box.left) / box.width),
    y: within((event.clientY - box.top) / box.height),
  };
}

export function wheelFactor(event: WheelEvent): number {
  event.preventDefault();
  const pixels =
    (event.deltaY || event.deltaX) * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  return 2 ** (Math.min(Math.max(pixels, -300), 300) / 240);
}

function spotAt({ picture, window, look }: Frame, point: Point): Spot {
  const x = Math.min(Math.floor(point.x * picture.width), picture.width - 1);
  const y = Math.min(Math.floor(point.y * picture.height), picture.height - 1);
  const at = (y * picture.width + x) * 4;
  const [slot = 0, ...shares] = picture.pixels.subarray(at, at + 4);
  return { pixel: pixelWindow(window, x, y, picture.width, picture.height), look, slot, shares };
}

/** A thin box chooses only time, or only threads. */
function boxOf({ from, to }: Drag): [number, number, number, number] {
  const side = (a: number, b: number): [number, number] =>
    Math.abs(a - b) < 0.006 ? [0, 1] : [Math.min(a, b), Math.max(a, b)];
  const [[left, right], [top, bottom]] = [side(from.x, to.x), side(from.y, to.y)];
  return [left, top, right, bottom];
}

function Box({
  class: kind,
  edges: [left, top, right, bottom],
}: {
  class: string;
  edges: [number, number, number, number];
}): JSX.Element {
  const inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${edge * 100}%`).join(" ");
  return <div class={kind} style={{ inset }} />;
}

/** The picture, and all that the pointer does on it. */
export function Plot({ source, frame, window, selectedRow, move, onOpen }: Props): JSX.Element {
  const { adjust } = useView();
  const [drag, setDrag] = useState<Drag>();
  const [pointer, setPointer] = useState<{ at: Point; point: Point }>();

  const pick = async (point: Point): Promise<Moment | null> => {
    if (!frame) return null;
    const { pixel, look, slot } = spotAt(frame, point);
    const moment = await source.pick(pixel, look, slot);
    // One row is one thread, even where it is not on an SM.
    return moment || pixel.count > 1
      ? moment
      : source.pick({ ...pixel, start: 0, end: source.launch.facts.duration_ns }, look, slot);
  };
  const press = (event: PointerEvent): void => {
    if (event.button > 1) return;
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    const from = pointOf(event);
    setDrag({ window, from, to: from, pans: event.shiftKey || event.button === 1, moved: false });
  };
  const follow = (event: PointerEvent): void => {
    const to = pointOf(event);
    setPointer({ at: { x: event.clientX, y: event.clientY }, point: to });
    if (!drag) return;
    const { clientWidth, clientHeight } = event.currentTarget as HTMLElement;
    const [right, down] = [drag.from.x - to.x, drag.from.y - to.y];
    const moved =
      drag.moved || Math.hypot(right * clientWidth, down * clientHeight) >= LEAST_DRAG_PX;
    setDrag({ ...drag, to, moved });
    if (drag.pans && moved) move(panned(drag.window, right, down));
  };
  const release = (): void => {
    setDrag(undefined);
    if (drag && !drag.moved)
      void pick(drag.from).then((moment) => adjust({ thread: moment?.thread }));
    else if (drag && !drag.pans) move(part(window, ...boxOf(drag)), true);
  };
  const turn = (event: WheelEvent): void => {
    const [{ x, y }, factor] = [pointOf(event), wheelFactor(event)];
    move(zoomed(window, x, y, event.altKey ? 1 : factor, event.shiftKey ? 1 : factor));
  };

  const row = ((selectedRow ?? -1) - window.first) / window.count;
  return (
    <div
      class="surface"
      onPointerDown={press}
      onPointerMove={follow}
      onPointerUp={release}
      onPointerCancel={() => setDrag(undefined)}
      onPointerLeave={() => setPointer(undefined)}
      onDblClick={(event) =>
        void pick(pointOf(event)).then((moment) => moment && onOpen(moment.thread))
      }
      onWheel={turn}
    >
      <ThreadPicture launch={source.launch} frame={frame} window={window} />
      {frame && source.launch.hasRoles && (
        <RoleMarks launch={source.launch} frame={frame} window={window} />
      )}
      {row >= 0 && row < 1 && (
        <Box class="selected-row" edges={[0, row, 1, row + 1 / window.count]} />
      )}
      {drag?.moved && !drag.pans && <Box class="zoom-box" edges={boxOf(drag)} />}
      {frame && pointer && !drag?.moved && (
        <Hover source={source} at={pointer.at} spot={spotAt(frame, pointer.point)} />
      )}
    </div>
  );
}
