import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Note } from "../data/rows";
import { count } from "../format";
import { useProfile } from "../hooks";

/** A sentence of ours or of a rule, which may have `code` in it. */
export function Prose({ text }: { text: string }): JSX.Element {
  return (
    <>{text.split("`").map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part))}</>
  );
}

export function Problem({ text }: { text: string }): JSX.Element {
  return (
    <p class="notice bad" role="alert">
      <Prose text={text.charAt(0).toUpperCase() + text.slice(1)} />
    </p>
  );
}

/** Says so if a table was too large to send whole. */
export function CutTable({ name }: { name: string }): JSX.Element | null {
  const { rows, total } = useProfile().tables.table(name);
  if (rows.length === total) return null;
  return (
    <p class="notice">
      The viewer has the first {count(rows.length)} of the {count(total)} rows of “{name}”.{" "}
      <code>warpglass export</code> gives them all.
    </p>
  );
}

interface NotesProps {
  /** "method" or "diff"; or, of what the profile covers, those of src/view/page/scope_notes.h. */
  kinds: string[];
  class?: string;
}

export function Notes({ kinds, class: style = "notice" }: NotesProps): JSX.Element {
  const notes = useProfile()
    .tables.rows<Note>("notes")
    .filter(({ kind }) => kinds.includes(kind));
  return (
    <>
      {notes.map(({ text }) => (
        <p key={text} class={style}>
          <Prose text={text} />
        </p>
      ))}
    </>
  );
}

export interface Point {
  x: number;
  y: number;
}

/** Stands beside a point of the window, on the side that has room. */
export function Tooltip({ at, children }: { at: Point; children: ComponentChildren }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { offsetWidth, offsetHeight, style } = box.current!;
    const beside = (point: number, size: number, room: number): string =>
      `${Math.max(point + 16 + size > room ? point - 16 - size : point + 16, 0)}px`;
    style.left = beside(at.x, offsetWidth, innerWidth);
    style.top = beside(at.y, offsetHeight, innerHeight);
  });
  return (
    <div ref={box} class="tooltip" role="tooltip">
      {children}
    </div>
  );
}
