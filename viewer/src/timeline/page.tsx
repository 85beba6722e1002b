import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { duration } from "../format";
import { useKeys, useLatest, useProfile } from "../hooks";
import { Search, Select } from "../parts/controls";
import { CutTable, Notes, Problem } from "../parts/notices";
import { numberIn, useView } from "../view";
import { Details, GapDetails } from "./details";
import { gapRange } from "./gaps";
import { layOut } from "./layout";
import { around, asPatch, between, rangeIn, stretched, WORKING_TIME } from "./range";
import type { Linked, Range, Track } from "./rows";
import { TimeTotals } from "./summary";
import "./timeline.css";
import { Tracks } from "./tracks";

export const TIMELINE_KEYS: [string, string][] = [
  ["drag", "zoom to a stretch"],
  ["Shift drag", "pan"],
  ["wheel", "zoom; over the names, scroll"],
  ["click", "select"],
  ["double click, z", "zoom to it"],
  ["+ − w s", "zoom"],
  ["← → a d", "pan"],
  ["0", "the whole run"],
  ["g", "the GPU's work, without start-up"],
  ["Esc", "clear the selection and the search"],
];

export function TimelinePage(): JSX.Element {
  const { tables, backend } = useProfile();
  const { view, adjust, go } = useView();
  const all = tables.rows<Track>("timeline_tracks");
  const processes = useMemo(
    () => new Map(all.map((track) => [String(track.process), track.process_name])),
    [],
  );
  const process = processes.has(view.get("process") ?? "") ? view.get("process")! : "";
  const { lines, whole } = useMemo(() => {
    const tracks = all.filter((track) => !process || String(track.process) === process);
    return {
      lines: layOut(tracks, !process && processes.size > 1, tables.has("idle_gaps")),
      whole: {
        start: tracks.reduce((least, track) => Math.min(least, track.start), Infinity),
        end: tracks.reduce((most, track) => Math.max(most, track.end), 0),
      },
    };
  }, [process]);
  const range = rangeIn(view, whole, tables.rows<Range>("working_span")[0]!);

  const item = numberIn(view, "item");
  const selection = useLatest(
    async () => (item === undefined ? undefined : backend.timeline.item(item)),
    String(item),
  );
  const marked = selection.value?.matching<Linked>("linked", "of", item ?? null) ?? [];
  const own = marked.find((box) => box.item === item);
  const gapPlace = item === undefined ? (numberIn(view, "gap") ?? -1) : -1;
  const gapRow = tables.rows("idle_gaps")[gapPlace];
  const gap = gapRow && gapRange(gapRow);
  const selected = own ?? gap;

  const zoom = (factor: number) => () => adjust(asPatch(stretched(range, 0.5, factor)));
  const pan = (right: number) => () => adjust(asPatch(between(range, right, 1 + right)));
  const each = (keys: string, action: () => void): Record<string, () => void> =>
    Object.fromEntries(keys.split(" ").map((key) => [key, action]));
  useKeys({
    ...each("+ = w", zoom(0.5)),
    ...each("- s", zoom(2)),
    ...each("a ArrowLeft", pan(-0.2)),
    ...each("d ArrowRight", pan(0.2)),
    0: () => go(asPatch(whole)),
    g: () => go(WORKING_TIME),
    z: () => selected && go(around(selected)),
    Escape: () => adjust({ item: "", gap: "", search: "" }),
  });

  return (
    <div class="timeline" aria-busy={selection.busy}>
      <div class="toolbar">
        {processes.size > 1 && (
          <Select
            label="Process"
            value={process}
            choices={[["", "All"], ...processes]}
            onChoose={(choice) => go({ process: choice })}
          />
        )}
        <Search what="names" />
        <div class="switch">
          <button aria-label="Zoom in" onClick={zoom(0.5)}>
            +
          </button>
          <button aria-label="Zoom out" onClick={zoom(2)}>
            −
          </button>
          <button onClick={() => go(WORKING_TIME)}>GPU's work</button>
          <button onClick={() => go(asPatch(whole))}>Whole run</button>
        </div>
        <span class="faint" role="status">
          {duration(range.end - range.start)} of {duration(whole.end - whole.start)}
        </span>
        <Notes kinds={["scope", "timeline"]} class="faint" />
        <CutTable name="timeline_tracks" />
      </div>
      <Tracks {...{ lines, range, marked, gap }} />
      {selection.error ? (
        <Problem text={selection.error} />
      ) : own ? (
        <Details own={own} tables={selection.value!} />
      ) : gap ? (
        <GapDetails at={gapPlace} />
      ) : (
        <TimeTotals onChoose={(name) => adjust({ search: name })} />
      )}
    </div>
  );
}
