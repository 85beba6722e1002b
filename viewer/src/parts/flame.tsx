import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { matches, ownName } from "../format";
import { inkOn } from "../theme";
import "./flame.css";
import { type Point, Tooltip } from "./notices";

const NARROWEST = 0.001;
const ROW_PX = 23;

/** A calling context. */
export interface Branch<Node> {
  node: number;
  depth: number;
  function: string;
  caller?: Node;
  callees: Node[];
}

/** The node and its callers, upwards. */
export function ancestors<Node extends Branch<Node>>(node: Node | undefined): Node[] {
  const path = [];
  for (let at = node; at; at = at.caller) path.push(at);
  return path;
}

export interface Found<Node> {
  /** The matches, with their callers and callees. */
  kept: Set<Node>;
  /** The matches and their callers, which start unfolded. */
  leading: Set<Node>;
}

/** What a search leaves of a tree. Each node must come after its caller. */
export function searchTree<Node extends Branch<Node>>(nodes: Node[], search: string): Found<Node> {
  if (!search) return { kept: new Set(nodes), leading: new Set() };
  const found = nodes.filter((node) => matches(node.function, search));
  const below = new Set(found);
  for (const node of nodes) if (node.caller && below.has(node.caller)) below.add(node);
  const leading = new Set(found.flatMap(ancestors));
  return { kept: new Set([...leading, ...below]), leading };
}

export interface FlameProps<Node> {
  /** It fills the width, under its callers. */
  root: Node;
  search: string;
  selected: (node: Node) => boolean;
  onSelect: (node: Node) => void;
  onZoom: (node: Node) => void;
}

interface Look<Node> {
  weight: (node: Node) => number;
  name: (node: Node) => string;
  /** In hexadecimal. */
  colour: (node: Node) => string;
  describe: (node: Node) => ComponentChildren;
}

function layOut<Node extends Branch<Node>>(
  root: Node,
  weight: (node: Node) => number,
): { node: Node; left: number; width: number }[] {
  const boxes = ancestors(root)
    .reverse()
    .map((node) => ({ node, left: 0, width: 1 }));
  for (let at = root.depth; at < boxes.length; at++) {
    let { left } = boxes[at]!;
    for (const node of [...boxes[at]!.node.callees].sort((a, b) => weight(b) - weight(a))) {
      const width = weight(node) / weight(root);
      if (width >= NARROWEST) boxes.push({ node, left, width });
      left += width;
    }
  }
  return boxes;
}

export function FlameGraph<Node extends Branch<Node>>(
  props: FlameProps<Node> & Look<Node>,
): JSX.Element {
  const { root, onSelect, onZoom } = props;
  const [hover, setHover] = useState<{ at: Point; node: Node }>();
  const boxes = layOut(root, props.weight);
  const height = (boxes.at(-1)!.node.depth + 1) * ROW_PX;
  return (
    <div
      class="flame"
      role="group"
      aria-label="Flame graph"
      onPointerLeave={() => setHover(undefined)}
    >
      <div style={{ height: `${height}px` }}>
        {boxes.map(({ node, left, width }) => {
          const background = props.colour(node);
          const dimmed = node.depth < root.depth || !matches(node.function, props.search);
          const name = props.name(node);
          return (
            <button
              key={node.node}
              tabIndex={-1}
              class={dimmed ? "dimmed" : ""}
              aria-pressed={props.selected(node)}
              style={{
                left: `${left * 100}%`,
                width: `${width * 100}%`,
                top: `${node.depth * ROW_PX}px`,
                background,
                color: inkOn(background),
              }}
              onClick={() => (node.depth < root.depth ? onZoom : onSelect)(node)}
              onDblClick={() => onZoom(node)}
              onPointerMove={(event) =>
                setHover({ at: { x: event.clientX, y: event.clientY }, node })
              }
            >
              {width > 0.015 && (width < 0.15 ? ownName(name) : name)}
            </button>
          );
        })}
      </div>
      {hover && (
        <Tooltip at={hover.at}>
          {props.describe(hover.node)}
          <p class="faint">Double-click to zoom.</p>
        </Tooltip>
      )}
    </div>
  );
}
