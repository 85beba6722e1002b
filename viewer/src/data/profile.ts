import type { Backend } from "./backend";
import { type CallTotals, launchKey, type NameRow, type Run, type SourceFile } from "./rows";
import type { TreeRow } from "./schema";
import type { Tables } from "./tables";

export const OTHER_SLOT = 8;

/** A profile's tables, and the look-ups that all pages share. */
export class Profile {
  readonly run: Run;
  readonly palette: string[];
  private readonly byId: Map<number, NameRow>;
  private readonly byName: Map<string, NameRow>;
  private readonly lines = new Map<string | null, string[]>();

  constructor(
    readonly tables: Tables,
    readonly backend: Backend,
  ) {
    this.run = tables.rows<Run>("run")[0]!;
    this.palette = tables
      .rows<{ rgb: number }>("palette")
      .map(({ rgb }) => `#${rgb.toString(16).padStart(6, "0")}`);
    const names = tables.rows<NameRow>("names");
    const marked = (row: NameRow): NameRow =>
      row.inlined || row.folded
        ? { ...row, short: `${row.short} (${row.folded ? "folded" : "inlined"})` }
        : row;
    this.byId = new Map(names.map((row) => [row.id, marked(row)]));
    this.byName = new Map(names.map((row) => [row.name, row]));
  }

  function(id: number): NameRow {
    const unknown = { id, name: "(unknown)", short: "(unknown)", file: null, line: null };
    return this.byId.get(id) ?? { ...unknown, slot: OTHER_SLOT, inlined: false, folded: false };
  }

  named(name: string): NameRow | undefined {
    return this.byName.get(name);
  }

  /** Tells apart functions of one name by where they start, and by whether they were inlined. */
  defined({ function: name, file, line, inlined }: CallTotals): NameRow | undefined {
    const rows = this.tables.matching<NameRow>("names", "name", name);
    const found = rows.find(
      (row) => row.file === file && row.line === line && row.inlined === inlined,
    );
    return found && this.function(found.id);
  }

  ofNode({ node, function: name }: TreeRow): NameRow {
    const id = this.tables.rows<{ function: number }>("node_functions")[node]?.function;
    return this.function(id ?? this.named(name)?.id ?? -1);
  }

  short(name: string): string {
    return this.byName.get(name)?.short ?? name;
  }

  /** As a CSS colour. */
  colour(slot: number | undefined): string {
    return this.palette[slot ?? OTHER_SLOT] ?? "var(--other)";
  }

  source(file: string): SourceFile | undefined {
    return this.tables.rows<SourceFile>("sources").find((row) => row.file === file);
  }

  /** None if the profile lacks the file's text. */
  sourceLines(file: string | null): string[] {
    if (!this.lines.has(file)) {
      const text = file === null ? null : this.source(file)?.text;
      this.lines.set(file, text?.replace(/^\uFEFF/, "").split(/\r?\n/) ?? []);
    }
    return this.lines.get(file)!;
  }

  /** Each kernel's longest launch whose threads can be shown, the longest first. */
  longestLaunches(): { kernel: string; key: string }[] {
    const rows = this.tables.rows<{ kernel: string; key: string }>("longest_launches");
    return rows.filter(({ key }) => this.backend.hasThreads(key));
  }

  kernelOf(key: string): string | undefined {
    return this.tables.rows("launches").find((row) => launchKey(row) === key)?.kernel;
  }

  longestLaunch(kernel: string): string | undefined {
    return this.longestLaunches().find((row) => row.kernel === kernel)?.key;
  }
}
