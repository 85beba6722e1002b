import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useProfile } from "../hooks";
import { toThreads, toTree, UNZOOMED } from "../links";
import { Link, Search, Select, Switch } from "../parts/controls";
import { ancestors, searchTree } from "../parts/flame";
import { Grid } from "../parts/grid";
import { CutTable, Notes } from "../parts/notices";
import { choiceIn, numberIn, useView } from "../view";
import { CallSource } from "./call_source";
import { treeColumns } from "./columns";
import { CallFlames } from "./flame";
import { bottomUp, type Entry, linkNodes, MEASURES, type Node, topDown } from "./model";
import "./tree.css";

const TABLES = { "top-down": "Top-down", "bottom-up": "Bottom-up", flat: "Flat" };
// Contexts with less of the time start folded.
const UNFOLDED_SHARE = 0.05;

export function TreePage(): JSX.Element {
  const profile = useProfile();
  const { view, adjust, go } = useView();
  const roots = profile.tables.matching("tree", "depth", 0);
  const root =
    roots.find((row) => profile.ofNode(row).id === numberIn(view, "kernel")) ?? roots[0]!;
  const { kernel } = root;
  const nodes = useMemo(() => linkNodes(profile, root), [root]);
  const measureName = choiceIn(view, "measure", ["warp", "thread"]);
  const measure = MEASURES[measureName];
  const table = choiceIn(view, "table", ["top-down", "bottom-up", "flat"]);
  const search = view.get("search") ?? "";

  const found = useMemo(() => searchTree(nodes, search), [nodes, search]);
  const entries = useMemo(
    () => (table === "top-down" ? topDown(nodes, found.kept) : bottomUp(profile, nodes, search)),
    [nodes, table, search],
  );
  const all = measure.total(nodes[0]!);
  const columns = useMemo(() => treeColumns(nodes[0]!.code, measure, all), [nodes, measure]);

  // The selection is a calling context; or a function, for which its largest context stands.
  const byId = (name: string): Node | undefined =>
    nodes.find((node) => node.node === numberIn(view, name));
  const contexts = nodes.filter((node) => node.code.id === numberIn(view, "function"));
  const node =
    byId("node") ?? contexts.sort((a, b) => measure.total(b) - measure.total(a))[0] ?? nodes[0]!;
  const path = ancestors(node.caller);
  const selectNode = (chosen: Node): void => adjust({ node: chosen.node, function: "" });
  const select = (entry: Entry): void =>
    entry.node ? selectNode(entry.node) : adjust({ function: entry.code.id, node: "" });
  const threads = toThreads(profile, view, kernel, node.code);

  return (
    <div class="tree">
      <div class="toolbar">
        <Select
          label="Kernel"
          value={String(nodes[0]!.code.id)}
          choices={roots
            .map((row) => profile.ofNode(row))
            .map(({ id, short }) => [String(id), short])}
          onChoose={(id) =>
            go({ ...toTree(profile, kernel), ...UNZOOMED, kernel: id, launch: "", focus: "" })
          }
        />
        <Switch
          label="Measure"
          value={measureName}
          choices={Object.entries(MEASURES).map(([id, { title }]) => [id, title])}
          onChoose={(choice) => adjust({ measure: choice })}
        />
        <Search what="functions" />
        {threads && (
          <Link to={threads} class="button">
            Show {node.code.short} in the threads
          </Link>
        )}
        <Notes kinds={["scope", "calls"]} class="faint" />
        <CutTable name="tree" />
      </div>
      <section class="panel wide">
        <CallFlames
          key={root.node}
          root={byId("root") ?? nodes[0]!}
          {...{ measure, search }}
          selected={(other) => other === node || (!byId("node") && contexts.includes(other))}
          onSelect={selectNode}
          onZoom={(top) => go({ root: top.caller && top.node })}
        />
      </section>
      <section class="panel">
        <div class="heading">
          <Switch
            label="Table"
            value={table}
            choices={Object.entries(TABLES)}
            onChoose={(choice) => adjust({ table: choice, sort: "" })}
          />
          <span class="faint clipped" title={measure.help}>
            {table === "bottom-up" ? "Unfold a function to see its callers." : measure.help}
          </span>
        </div>
        <Grid
          key={`${root.node} ${table} ${search}`}
          tree={`${root.node} ${table} ${search}`}
          label="Calls"
          rows={entries}
          columns={columns}
          sort={table === "top-down" ? "-total" : "-self"}
          keyOf={(entry) => entry.key}
          selected={(entry) =>
            entry.node
              ? entry.node === node && (table === "top-down" || !!byId("node"))
              : entry.code === node.code
          }
          onSelect={select}
          onOpen={(entry) => go(toThreads(profile, view, kernel, entry.code) ?? {})}
          childrenOf={table === "flat" ? undefined : (entry) => entry.children()}
          startsUnfolded={(entry) =>
            table === "top-down" &&
            (found.leading.has(entry.node!) ||
              path.includes(entry.node!) ||
              (!search && measure.total(entry.totals) >= all * UNFOLDED_SHARE))
          }
        />
      </section>
      <CallSource {...{ nodes, node, measure }} onSelect={selectNode} />
    </div>
  );
}
