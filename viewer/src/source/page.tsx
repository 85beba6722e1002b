import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { SourceInstructionsRow } from "../data/schema";
import { count, counted, fileName, matches, place } from "../format";
import { useProfile } from "../hooks";
import { toSource } from "../links";
import { Search, Select, Switch } from "../parts/controls";
import { type Column, Grid } from "../parts/grid";
import { CutTable } from "../parts/notices";
import { Source } from "../parts/source";
import { choiceIn, numberIn, useView } from "../view";
import { type PlacedSamples, sampleColumns, type Samples, SampleShare, StallKeys } from "./samples";
import "./source_page.css";

const SUMS = { lines: "Line", functions: "Function", files: "File" };

function hex(offset: number): string {
  return offset.toString(16).padStart(4, "0");
}

function useSumColumns(kernel: Samples, by: keyof typeof SUMS): Column<PlacedSamples>[] {
  const profile = useProfile();
  const where = (row: PlacedSamples): string =>
    row.file === null
      ? "(no line)"
      : by === "files"
        ? fileName(row.file)
        : place({ line: null, ...row });
  const name = (row: PlacedSamples): JSX.Element => (
    <span title={row.function}>
      {profile.short(row.function ?? "")} {row.inlined && <span class="badge">inlined</span>}
    </span>
  );
  return useMemo(
    () => [
      { id: "where", title: by === "files" ? "File" : "Line", text: true, value: where },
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

  const hottest = <Row extends Samples>(rows: Row[]): Row | undefined =>
    rows.reduce<Row | undefined>(
      (best, row) => (!best || row.samples > best.samples ? row : best),
      undefined,
    );
  const inFile = lines.filter((row) => row.file === view.get("file"));
  const at = inFile.find((row) => row.line === numberIn(view, "line")) ??
    hottest(inFile) ??
    hottest(lines) ?? { file: null, line: null };
  const select = (row: PlacedSamples): void =>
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

  const sums = useMemo(
    () =>
      sumsBy(by).filter((row) => matches(`${row.function ?? ""} ${row.file}:${row.line}`, search)),
    [kernel, by, search],
  );
  const sass = useMemo(
    () =>
      instructions.filter((row) =>
        matches(`${row.sass} ${row.function} ${row.file}:${row.line}`, search),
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
        <Search what="SASS and lines" />
        <span class="faint">
          {count(kernel.samples)} samples of {counted(kernel.launches, "launch")}
        </span>
        <StallKeys kernel={kernel} />
        {kernel.note && <p class="notice">{kernel.note}</p>}
        <CutTable name="source_instructions" />
      </div>
      <Source at={at} marks={marks} onClick={(line) => adjust({ file: at.file ?? "", line })}>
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
          key={by}
          label="Sums"
          rows={sums}
          columns={useSumColumns(kernel, by)}
          sort="-samples"
          keyOf={(row) => `${row.function} ${row.inlined} ${row.file}:${row.line}`}
          selected={isHere}
          onSelect={select}
        />
      </section>
    </div>
  );
}
