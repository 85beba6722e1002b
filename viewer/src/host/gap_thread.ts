import type { IdleGapsRow } from "../data/schema";
import type { Tables } from "../data/tables";
import type { HostNode } from "./model";

/**
 * The node of the thread for which the GPU waits in a gap. The tree merges threads by name, so where
 * that is not a main thread, the busiest of those that launch work stands for it.
 */
export function awaitedThread(
  whole: Tables,
  gap: IdleGapsRow,
  programs: HostNode[],
): HostNode | undefined {
  const thread = whole.matching("host_threads", "thread", gap.thread)[0];
  const launches = (node: HostNode): boolean =>
    whole
      .matching("host_tree", "function", node.function)
      .some((row) => row.kind === "thread" && row.launches > 0);
  const isMain = thread?.pid === thread?.thread;
  return programs
    .filter((program) => !thread || program.function === thread.program)
    .flatMap((program) => program.callees)
    .filter((node) => launches(node) && (node.function === "main thread") === isMain)
    .sort((a, b) => b.cpu_ns - a.cpu_ns)[0];
}
