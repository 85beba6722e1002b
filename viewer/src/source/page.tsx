import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Profile } from "../data/profile";
import type { Place } from "../data/rows";
import type { SourceInstructionsRow } from "../data/schema";
import { count, counted, fileName, matches, ownName, place, words } from "../format";
import { useProfile } from "../hooks";
import { toSource } from "../links";
import { Search, Select, Switch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable, Prose } from "../parts/notices";
import { Source } from "../parts/source";
import { choiceIn, numberIn, useView } from "../view";
import {
  chiefStall,
  type PlacedSamples,
  sampleColumns,
  type Samples,
  SampleShare,
  StallKeys,
} from "./samples";
import "./source_page.css";

const SUMS = { lines: "Line", functions: "Function", files: "File" };

function hex(offset: number): string {
  return offset.toString(16).padStart(4, "0");
}

function hottest<Row extends Samples>(rows: Row[]): Row | undefined {
  return rows.reduce<Row | undefined>(
    (best, row) => (!best || row.samples > best.samples ? row : best),
    undefined,
  );
}

/** Of a function. One whose code is all inlined from others has only its start. */
function hottestLine({ tables }: Profile, row: PlacedSamples): Place {
  const lines = tables.matching("source_lines", "function", row.function ?? null);
  return hottest(lines.filter(({ kernel }) => kernel === row.kernel)) ?? { line: null, ...row };
}

/** All that the page shows of a row in words, with its line of the source. */
function searchedText(profile: Profile, row: PlacedSamples): string {
  const text = profile.sourceLines(row.file)[(row.line ?? 0) - 1];
  return [
    row.function,
    `${row.file}:${row.line}`,
    text,
    chiefStall(row),
    words(chiefStall(row) ?? ""),
  ].join(" ");
}

function useSumColumns(kernel: Samples, by: keyof typeof SUMS): Column<PlacedSamples>[] {
  const profile = useProfile();
  const where = (row: PlacedSamples): string => {
    const { file, line } = by === "functions" ? hottestLine(profile, row) : { line: null, ...row };
    return file === null ? "(no line)" : by === "files" ? fileName(file) : place({ file, line });
  };
  const name = (row: PlacedSamples): JSX.Element => (
    <span title={row.function}>
      {ownName(profile.short(row.function ?? ""))}{" "}
      {row.inlined && <span class="badge">inlined</span>}
    </span>
  );
  return useMemo(
    () => [
      {
        id: "where",
        title: by === "functions" ? "Hottest line" : SUMS[by],
        text: true,
        value: where,
      },
      ...(by === "files"
        ? []
        : [
            {
              id: "function",
              title: "Function",
              text: true,
              value: (row: PlacedSamples) => row.function ?? null,
              show: name,
            },
          ]),
      {
        id: "inclusive",
        title: "With inlined",
        help: "Also the samples of what is inlined here",
        value: (row) => row.inclusive_samples ?? 0,
        show: (row) => <SampleShare samples={row.inclusive_samples ?? 0} kernel={kernel} />,
      },
      ...sampleColumns<PlacedSamples>(kernel),
    ],
    [kernel, by],
  );
}

function instructionColumns(kernel: Samples): Column<SourceInstructionsRow>[] {
  return [
    {
      id: "offset",
      title: "Offset",
      value: (row) => row.offset,
      show: (row) => (
        <code class="faint" title={row.function}>
          {hex(row.offset)}
        </code>
      ),
    },
    {
      id: "sass",
      title: "SASS",
      text: true,
      value: (row) => row.sass,
      show: (row) => (
        <code title={[row.sass, place(row), row.inline_chain].filter(Boolean).join("\n")}>
          {row.sass}{" "}
          {row.waits_for !== null && <span class="faint">waits for {hex(row.waits_for)}</span>}
        </code>
      ),
    },
    ...sampleColumns<SourceInstructionsRow>(kernel).map((column) => ({
      ...column,
      id: `sass_${column.id}`,
    })),
  ];
}

export function SourcePage(): JSX.Element {
  const profile = useProfile();
  const { tables } = profile;
  const { view, adjust, go } = useView();
  const kernels = tables.rows("source_kernels");
  const kernel =
    kernels.find((row) => profile.named(row.kernel)?.id === numberIn(view, "kernel")) ??
    kernels[0]!;
  const sumsBy = (by: keyof typeof SUMS): PlacedSamples[] =>
    tables.matching(`source_${by}`, "kernel", kernel.kernel);
  const by = choiceIn(view, "by", ["lines", "functions", "files"]);
  const search = view.get("search") ?? "";
  const lines = tables.matching("source_lines", "kernel", kernel.kernel);
  const instructions = tables.matching("source_instructions", "kernel", kernel.kernel);

  const found = (rows: PlacedSamples[]): PlacedSamples[] =>
    rows.filter((row) => matches(searchedText(profile, row), search));
  const sums = useMemo(() => found(sumsBy(by)), [kernel, by, search]);
  const foundLines = useMemo(() => found(lines), [kernel, search]);
  const inFile = lines.filter((row) => row.file === view.get("file"));
  const chosen =
    inFile.find((row) => row.line === numberIn(view, "line")) ??
    hottest(inFile) ??
    hottest(foundLines) ??
    hottest(lines);
  const at = { file: chosen?.file ?? null, line: chosen?.line ?? null };
  const select = (row: Partial<Place>): void =>
    adjust({ file: row.file ?? "", line: row.line ?? "" });
  const isHere = (row: PlacedSamples): boolean =>
    at.file !== null && row.file === at.file && (row.line ?? at.line) === at.line;
  const marks = new Map(
    lines
      .filter((row) => row.file === at.file)
      .map((row) => [
        row.line!,
        <SampleShare key={row.line} samples={row.inclusive_samples ?? 0} kernel={kernel} />,
      ]),
  );

  const sass = useMemo(
    () =>
      instructions.filter((row) =>
        matches(`${hex(row.offset)} ${row.sass} ${searchedText(profile, row)}`, search),
      ),
    [kernel, search],
  );
  const sassColumns = useMemo(() => instructionColumns(kernel), [kernel]);

  return (
    <div class="source-page">
      <div class="toolbar">
        <Select
          label="Kernel"
          value={kernel.kernel}
          choices={kernels.map((row) => [row.kernel, profile.short(row.kernel)])}
          onChoose={(name) => go(toSource(profile, name))}
        />
        <Search what="source, SASS, stalls" />
        <span class="faint">
          {count(kernel.samples)} samples of {counted(kernel.launches, "launch")}
        </span>
        <StallKeys kernel={kernel} />
        {kernel.note && (
          <p class="notice">
            <Prose text={kernel.note} />
          </p>
        )}
        <CutTable name="source_instructions" />
      </div>
      <Source
        key={kernel.kernel}
        {...{ at, marks, search }}
        onClick={(line) => adjust({ file: at.file ?? "", line })}
      >
        <span class="faint">Shares of the samples, with inlined code</span>
      </Source>
      <section class="panel sass">
        <Grid
          key={kernel.kernel}
          label="Instructions"
          rows={sass}
          columns={sassColumns}
          keyOf={(row) => `${row.function} ${row.offset}`}
          selected={isHere}
          anchor={hottest(sass.filter(isHere))}
          onSelect={select}
        />
      </section>
      <section class="panel">
        <div class="heading">
          <Switch
            label="Sum by"
            value={by}
            choices={Object.entries(SUMS)}
            onChoose={(choice) => adjust({ by: choice })}
          />
        </div>
        <Grid
          key={`${kernel.kernel} ${by}`}
          label="Sums"
          rows={sums}
          columns={useSumColumns(kernel, by)}
          sort="-samples"
          keyOf={(row) => `${row.function} ${row.inlined} ${row.file}:${row.line}`}
          selected={by === "functions" ? (row) => row.function === chosen?.function : isHere}
          onSelect={(row) => select(by === "functions" ? hottestLine(profile, row) : row)}
        />
      </section>
    </div>
  );
}
