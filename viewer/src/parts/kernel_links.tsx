import type { JSX } from "preact";
import { useProfile } from "../hooks";
import { toCounters, toSource, toThreads, toTree } from "../links";
import type { Patch } from "../view";
import { Link } from "./controls";

interface Props {
  kernel: string;
  /** Chooses among its verdicts, if it was launched in several shapes. */
  shape?: { grid?: string; block?: string };
}

/** Leads to all that the profile has of a kernel, and says how to record the rest. */
export function KernelLinks({ kernel, shape }: Props): JSX.Element {
  const profile = useProfile();
  const { tables } = profile;
  const has = (table: string): boolean => tables.matching(table, "kernel", kernel).length > 0;
  const verdicts = tables.matching("verdicts", "kernel", kernel);
  const verdict =
    verdicts.find(({ grid, block }) => grid === shape?.grid && block === shape?.block) ??
    verdicts[0];
  const pages: [string, string, Patch | false | undefined][] = [
    ["Threads", "--calls", toThreads(profile, new Map(), kernel)],
    ["Call tree", "--calls", has("tree") && toTree(profile, kernel)],
    ["Counters", "--counters", verdict && toCounters(verdict.id)],
    ["Source", "--samples", has("source_kernels") && toSource(profile, kernel)],
  ];
  const missing = new Set(pages.flatMap(([, flag, to]) => (to ? [] : flag)));
  return (
    <div class="links" role="group" aria-label="This kernel">
      {pages.map(
        ([title, , to]) =>
          to && (
            <Link key={title} to={to} class="button">
              {title}
            </Link>
          ),
      )}
      {missing.size > 0 && (
        <span class="faint">
          For more of it, record with <code>--timeline {[...missing].join(" ")}</code>
        </span>
      )}
    </div>
  );
}
