// What the user has done to a grid, as it stands in the view.
import type { Patch, View } from "../view";

// `sort` lists "LABEL:COLUMN" for each grid. A column alone is for any grid that has it.
function sorts(view: View): string[] {
  return view.get("sort")?.split(";") ?? [];
}

/** A column's id, after a "-" for the largest first; nothing if none of `ids` was chosen. */
export function sortIn(view: View, label: string, ids: string[]): string | undefined {
  return sorts(view)
    .map((entry) => (entry.startsWith(`${label}:`) ? entry.slice(label.length + 1) : entry))
    .find((sort) => ids.includes(sort.replace(/^-/, "")));
}

export function withSort(view: View, label: string, sort: string): Patch {
  const others = sorts(view).filter((entry) => !entry.startsWith(`${label}:`));
  return { sort: [`${label}:${sort}`, ...others].join(";") };
}

/** Whether each row that the user touched is unfolded. Only the last tree's are kept. */
export function foldsIn(view: View, tree: string): Map<string, boolean> {
  const entries = (view.get("folds_of") === tree && view.get("folds")?.split(" ")) || [];
  return new Map(entries.map((entry) => [entry.replace(/^-/, ""), !entry.startsWith("-")]));
}

export function withFolds(tree: string, folds: Map<string, boolean>): Patch {
  const entries = [...folds].map(([key, unfolded]) => (unfolded ? key : `-${key}`));
  return { folds_of: tree, folds: entries.join(" ") };
}
