import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { ownName } from "../format";
import { type Size, useSize } from "../hooks";
import { FONT, type Ink, useInk } from "../theme";

export type Pen = CanvasRenderingContext2D;

interface Props {
  /** In CSS pixels, on a cleared canvas. */
  draw: (pen: Pen, size: Size, ink: Ink) => void;
  label: string;
}

/** Fills its parent, and draws again whenever that renders or changes size. */
export function Canvas({ draw, label }: Props): JSX.Element {
  const [canvas, size] = useSize<HTMLCanvasElement>();
  const ink = useInk();
  useLayoutEffect(() => {
    const element = canvas.current!;
    const width = Math.round(size.width * devicePixelRatio);
    const height = Math.round(size.height * devicePixelRatio);
    if (element.width !== width || element.height !== height)
      Object.assign(element, { width, height });
    const pen = element.getContext("2d")!;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, size.width + 1, size.height + 1);
    pen.font = `11px ${FONT}`;
    pen.textBaseline = "middle";
    if (size.width > 0 && size.height > 0) draw(pen, size, ink);
  });
  return <canvas ref={canvas} role="img" aria-label={label} />;
}

/** Writes a function's name if enough of it fits, without its namespaces if need be. */
export function writeName(
  pen: Pen,
  name: string,
  left: number,
  right: number,
  middle: number,
): void {
  const room = right - left - 8;
  if (room < 24) return;
  const fits = (text: string): boolean => pen.measureText(text).width <= room;
  let text = fits(name) ? name : ownName(name);
  for (let kept = Math.min(text.length, Math.floor(room / 4)), whole = text; !fits(text); kept--) {
    text = `${whole.slice(0, kept)}…`;
  }
  pen.fillText(text, left + 4, middle);
}
