import type { CallTotals, NameRow } from "../data/rows";
import { count, duration, percent, place, real } from "../format";
import { Bar, FunctionName } from "../parts/controls";
import type { Column } from "../parts/grid";
import type { Entry, Measure } from "./model";

function ratio(part: number, whole: number): number | null {
  return whole > 0 ? part / whole : null;
}

function roughMark(totals: CallTotals): string {
  return totals.probe_ns > totals.exclusive_warp_ns ? "~" : "";
}

/** `all` is the kernel's time. */
export function treeColumns(kernel: NameRow, measure: Measure, all: number): Column<Entry>[] {
  const time = (
    id: string,
    title: string,
    help: string,
    ns: (totals: CallTotals) => number,
    mark?: (totals: CallTotals) => string,
  ): Column<Entry> => ({
    id,
    title,
    help,
    value: ({ totals }) => ns(totals),
    show: ({ code, totals }) =>
      code.folded ? (
        <span title="Its time counts to its caller">{real(null)}</span>
      ) : (
        <Bar share={ns(totals) / all}>
          <span title={duration(ns(totals))}>
            {mark?.(totals)}
            {percent(ns(totals) / all)}
          </span>
        </Bar>
      ),
  });
  const lanes = (
    id: string,
    title: string,
    help: string,
    value: Column<Entry>["value"],
  ): Column<Entry> => ({
    id,
    title,
    help,
    value,
    show: (entry) => real(value(entry) as number | null),
  });
  return [
    {
      id: "function",
      title: "Function",
      text: true,
      value: (entry) => entry.code.name,
      show: (entry) => <FunctionName code={entry.code} kernel={kernel} />,
    },
    {
      id: "place",
      title: "Line",
      help: "Of the call; in a list of functions, of their start",
      text: true,
      value: (entry) => place(entry.node ?? entry.totals),
    },
    time("total", "Total", `With callees. ${measure.help}`, measure.total),
    time(
      "self",
      "Self",
      `Without callees. ${measure.help} ~ marks a time that was mostly probe, and so is rough.`,
      measure.self,
      roughMark,
    ),
    {
      id: "calls",
      title: "Calls",
      help: "By threads",
      value: ({ totals }) => totals.calls,
      show: ({ totals }) => count(totals.calls),
    },
    lanes(
      "lanes",
      "Lanes/call",
      "How many of a warp's 32 lanes make the call together",
      ({ totals }) => ratio(totals.calls, totals.warp_calls),
    ),
    lanes(
      "active",
      "Active",
      "How many lanes run, on average, in the function's own code",
      ({ totals }) => ratio(totals.active_ns, totals.exclusive_warp_ns),
    ),
  ];
}
