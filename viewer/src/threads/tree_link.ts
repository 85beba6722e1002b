import type { Profile } from "../data/profile";
import { toTree } from "../links";
import type { Patch } from "../view";
import type { Launch } from "./launch";

/** Leads to one of a launch's calling contexts in the call tree, which numbers them otherwise. */
export function toContext(profile: Profile, launch: Launch, node: number): Patch {
  let parent: number | null | undefined = null;
  for (const at of launch.path(node)) {
    const { function: id, offset, line } = launch.nodes[at]!;
    parent = profile.tables
      .matching("tree", "parent", parent ?? null)
      .find(
        (row) =>
          profile.ofNode(row).id === id &&
          (row.depth === 0 || (row.offset === offset && row.line === line)),
      )?.node;
    if (parent === undefined) break;
  }
  const kernel = profile.function(launch.facts.kernel).name;
  return toTree(profile, kernel, profile.function(launch.functionOf(node)), parent ?? undefined);
}
