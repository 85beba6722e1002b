import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { count, duration, percent, place } from "../format";
import { useLatest, useProfile } from "../hooks";
import { Bar, Search, Swatch, Switch } from "../parts/controls";
import { ancestors, FlameGraph, searchTree } from "../parts/flame";
import { type Column, Grid } from "../parts/grid";
import { KernelLinks } from "../parts/kernel_links";
import { CutTable, Problem } from "../parts/notices";
import { useInk } from "../theme";
import { gapRange } from "../timeline/gaps";
import { choiceIn, numberIn, useView } from "../view";
import { GapChoice } from "./gap_choice";
import { awaitedThread } from "./gap_thread";
import "./host.css";
import { type HostNode, linkRows } from "./model";

const MEASURES = { gpu_ns: "GPU time", cpu_ns: "CPU time", blocked_ns: "Blocked" };
type Measure = keyof typeof MEASURES;
const MEASURE_IDS = Object.keys(MEASURES) as Measure[];
// Contexts with less of the time start folded.
const UNFOLDED_SHARE = 0.1;

// One for each colour of the palette. Programs, threads and ranges are grey.
const KINDS = [
  ["host", "host function"],
  ["call", "blocking call"],
  ["kernel", "kernel"],
  ["device", "device function"],
  ["copy", "copy or memset"],
  ["operator", "operator"],
  ["python", "Python function"],
  ["module", "module"],
] as const;

function whereabouts(node: HostNode): string {
  return [place(node) || node.module, node.inputs].filter(Boolean).join("  ");
}

function hostColumns(
  top: HostNode,
  measures: Measure[],
  name: (node: HostNode) => JSX.Element,
): Column<HostNode>[] {
  const columns: Column<HostNode>[] = [
    { id: "function", title: "Function", text: true, value: (node) => node.function, show: name },
    { id: "place", title: "Where", text: true, value: (node) => whereabouts(node) },
    ...measures.map((id): Column<HostNode> => ({
      id,
      title: MEASURES[id],
      help: "With callees",
      value: (node) => node[id],
      show: (node) => !!node[id] && <Bar share={node[id] / top[id]}>{duration(node[id])}</Bar>,
    })),
    {
      id: "launches",
      title: "Launches",
      value: (node) => node.launches,
      show: (node) => !!node.launches && count(node.launches),
    },
  ];
  return columns.filter(({ id }) => id !== "launches" || measures.includes("gpu_ns"));
}

/** One tree from `main`, through each launch, into the kernel's functions. */
export function HostPage(): JSX.Element {
  const profile = useProfile();
  const ink = useInk();
  const { view, adjust, go } = useView();
  const hasGaps = profile.tables.has("host_threads") && profile.tables.has("idle_gaps");
  const gapPlace = numberIn(view, "gap") ?? -1;
  const gap = hasGaps ? profile.tables.rows("idle_gaps")[gapPlace] : undefined;
  const within = useLatest(
    async () => gap && profile.backend.hostWithin(gapRange(gap)),
    String(gapPlace),
  );
  const tables = gap ? within.value : profile.tables;
  const nodes = useMemo(() => linkRows(tables?.rows("host_tree") ?? []), [tables]);
  const programs = useMemo(() => [...nodes.values()].filter((node) => !node.caller), [nodes]);
  const kinds = useMemo(() => new Set([...nodes.values()].map((node) => node.kind)), [nodes]);
  const recorded = MEASURE_IDS.filter((id) => programs.some((node) => node[id]));
  const awaited = gap && awaitedThread(profile.tables, gap, programs);
  const first =
    awaited && awaited.blocked_ns > awaited.cpu_ns ? "blocked_ns" : (recorded[0] ?? "gpu_ns");
  const measure = choiceIn(view, "measure", [first, ...recorded]);
  const weight = (node: HostNode): number => node[measure] ?? 0;
  const search = view.get("search") ?? "";

  const chosen = nodes.get(numberIn(view, "frame") ?? -1);
  const path = ancestors(chosen);
  const top =
    path.at(-1) ?? awaited?.caller ?? [...programs].sort((a, b) => weight(b) - weight(a))[0];
  const zoomed =
    nodes.get(numberIn(view, "top") ?? -1) ??
    (awaited && weight(awaited) > 0 ? awaited : undefined);
  const kernel = path.find((node) => node.kind === "kernel");
  const { kept, leading } = useMemo(() => searchTree([...nodes.values()], search), [nodes, search]);

  const isWeighty = (node: HostNode): boolean =>
    (!awaited || node === top || ancestors(node).includes(awaited)) &&
    weight(node) >= weight(awaited ?? top!) * UNFOLDED_SHARE;

  const kindColour = (kind: string): string =>
    profile.palette[KINDS.findIndex(([id]) => id === (kind === "memset" ? "copy" : kind))] ??
    ink.other;
  const name = (node: HostNode): JSX.Element => (
    <span class="name" title={node.function}>
      <Swatch colour={kindColour(node.kind)} />
      <span class="clipped">{profile.short(node.function)}</span>
    </span>
  );
  const select = (node: HostNode): void => adjust({ frame: node.node });

  return (
    <div class="tree host" aria-busy={within.busy}>
      <div class="toolbar">
        <Switch
          label="Measure"
          value={measure}
          choices={recorded.map((id) => [id, MEASURES[id]])}
          onChoose={(choice) => adjust({ measure: choice, top: "", sort: "" })}
        />
        {hasGaps && <GapChoice current={gap && gapPlace} />}
        <Search what="functions" />
        <div class="keys">
          {KINDS.filter(([kind]) => kinds.has(kind)).map(([kind, text]) => (
            <span key={kind}>
              <Swatch colour={kindColour(kind)} />
              {text}
            </span>
          ))}
        </div>
        {kernel && <KernelLinks kernel={kernel.function} />}
        <CutTable name="host_tree" />
      </div>
      {!top &&
        !within.busy &&
        (within.error ? (
          <Problem text={within.error} />
        ) : (
          <p class="empty">Nothing of the host was recorded in this gap.</p>
        ))}
      {top && (
        <section class="panel">
          <FlameGraph
            root={zoomed && ancestors(zoomed).includes(top) ? zoomed : top}
            {...{ weight, search }}
            name={(node) => profile.short(node.function)}
            colour={(node) => kindColour(node.kind)}
            selected={(node) => node === chosen}
            onSelect={select}
            onZoom={(node) => go({ top: node.node })}
            describe={(node) => (
              <>
                {name(node)}
                <span class="faint">{whereabouts(node)}</span>
                <dl class="facts">
                  {recorded.flatMap((id) => [
                    <dt key={id}>{MEASURES[id]}</dt>,
                    <dd key={MEASURES[id]}>
                      {duration(node[id])}, {percent((node[id] ?? 0) / top[id])}
                    </dd>,
                  ])}
                </dl>
              </>
            )}
          />
        </section>
      )}
      {top && (
        <section class="panel">
          <Grid
            key={`${gapPlace} ${measure} ${search}`}
            tree={`${gapPlace} ${measure} ${search}`}
            label="Host calls"
            rows={programs.filter((node) => kept.has(node))}
            columns={hostColumns(top, recorded, name)}
            sort={`-${measure}`}
            keyOf={(node) => String(node.node)}
            selected={(node) => node === chosen}
            onSelect={select}
            childrenOf={(node) => node.callees.filter((callee) => kept.has(callee))}
            startsUnfolded={(node) =>
              leading.has(node) ||
              (node !== chosen && path.includes(node)) ||
              (!search && isWeighty(node))
            }
          />
        </section>
      )}
    </div>
  );
}
