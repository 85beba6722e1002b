import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Place } from "../data/rows";
import { fileName, matches } from "../format";
import { useProfile } from "../hooks";
import { Prose } from "./notices";
import "./source.css";

const KEYWORDS =
  "auto|bool|break|case|char|class|const|constexpr|continue|def|default|do|double|else|enum|extern|" +
  "false|float|for|if|inline|int|long|namespace|return|short|sizeof|static|struct|switch|template|" +
  "true|typename|unsigned|using|void|while|__\\w+__";
const TOKEN = new RegExp(
  String.raw`(//.*|/\*.*?(?:\*/|$))|("(?:[^"\\]|\\.)*"|\b\d[\w.']*)|(^\s*#\s*\w+|\b(?:${KEYWORDS})\b)`,
  "g",
);
// Lines are drawn this far on each side of the chosen one, and coloured up to this length.
const REACH = 2000;
const LONGEST_COLOURED = 500;

function coloured(line: string): ComponentChildren {
  if (line.length > LONGEST_COLOURED) return line;
  const kinds = ["", "comment", "literal", "keyword"];
  return line
    .split(TOKEN)
    .map((text, at) => (at % 4 === 0 || !text ? text : <span class={kinds[at % 4]}>{text}</span>));
}

interface Props {
  at: Place;
  /** What stands in the margin, by line. Those lines can be clicked. */
  marks: Map<number, ComponentChildren>;
  onClick: (line: number) => void;
  /** The lines that have its words stand out. */
  search?: string;
  children?: ComponentChildren;
}

/** A source file, from the text that the profile carries. `children` go into its heading. */
export function Source({ at, marks, onClick, search, children }: Props): JSX.Element {
  const profile = useProfile();
  const source = profile.source(at.file ?? "");
  const { rows, total } = profile.tables.table("sources");
  const holder = rows.length < total ? "The viewer has no room for" : "The profile does not hold";
  const texts = profile.sourceLines(at.file);
  const lines = useMemo(() => texts.map(coloured), [texts]);
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const line = box.current?.querySelector<HTMLElement>("[aria-current]");
    if (!line || !box.current) return;
    const top = line.offsetTop - box.current.scrollTop;
    if (top < 0 || top > box.current.clientHeight - 60)
      box.current.scrollTop = line.offsetTop - box.current.clientHeight / 3;
  }, [at.file, at.line]);

  const first = Math.max((at.line ?? 0) - REACH, 1);
  const problem =
    at.file === null
      ? "This code has no line information. Compile it with -lineinfo."
      : (source?.caveat ?? `${holder} this file's text.`);
  return (
    <section class="panel source" aria-label="Source">
      <div class="heading">
        <h2 class="clipped" title={at.file ?? ""}>
          {at.file === null ? "Source" : fileName(at.file)}
        </h2>
        {children}
      </div>
      {problem && (
        <p class="empty">
          <Prose text={problem} />
        </p>
      )}
      <div ref={box} class="code" tabIndex={0}>
        {lines.slice(first - 1, first + 2 * REACH).map((text, index) => {
          const line = first + index;
          const marked = marks.has(line);
          return (
            <div
              key={line}
              class={marked ? "marked" : ""}
              aria-current={line === at.line || undefined}
              onClick={() => marked && onClick(line)}
            >
              <span class="mark">{marks.get(line)}</span>
              <span class="number">{line}</span>
              <code class={search && matches(texts[line - 1]!, search) ? "found" : ""}>{text}</code>
            </div>
          );
        })}
      </div>
    </section>
  );
}
