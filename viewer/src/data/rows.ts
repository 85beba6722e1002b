// The rows that only the page reads; src/view/page/document.cpp writes them.
import type { FunctionsRow, LaunchesRow } from "./schema";

export interface Place {
  file: string | null;
  line: number | null;
}

export interface Run {
  name: string;
  baseline: string;
  command: string;
  device: string;
  processes: number;
  complete: boolean;
}

export interface Note {
  kind: string;
  text: string;
}

export interface NameRow extends Place {
  id: number;
  name: string;
  short: string;
  slot: number;
  inlined: boolean;
  folded: boolean;
}

/** What a function and a calling context have in common. */
export type CallTotals = FunctionsRow;

export interface SourceFile {
  file: string;
  text: string | null;
  caveat: string;
}

export function launchKey(row: LaunchesRow): string {
  return `${row.process}.${row.context}.${row.launch}`;
}
