import type { Track } from "./rows";

export const ROW_PX = 20;
export const PADDING_PX = 3;
const LEVEL_PX = 40;
const HEADING_PX = 26;

/** A track, a GPU's idle gaps, or the heading of those that follow. */
export interface Line {
  top: number;
  height: number;
  title: string;
  track?: Track;
  gapsOf?: number;
}

export function layOut(tracks: Track[], namesProcesses: boolean, hasGaps: boolean): Line[] {
  const lines: Line[] = [];
  let top = 0;
  const add = (height: number, title: string, content?: Partial<Line>): void => {
    lines.push({ top, height, title, ...content });
    top += height;
  };
  tracks.forEach((track, at) => {
    const before = tracks[at - 1];
    const opensGroup = before?.process !== track.process || before.group !== track.group;
    if (opensGroup) {
      add(HEADING_PX, namesProcesses ? `${track.process_name} · ${track.group}` : track.group);
    }
    if (hasGaps && track.stream_of !== null && (opensGroup || before.stream_of === null))
      add(ROW_PX + 2 * PADDING_PX, "Idle", { gapsOf: track.stream_of });
    add((track.rows * ROW_PX || LEVEL_PX) + 2 * PADDING_PX, track.name, { track });
  });
  return lines;
}
