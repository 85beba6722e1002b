import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { count, unquoted } from "../format";
import { useView } from "../view";
import "./grid.css";
import { foldsIn, sortIn, withFolds, withSort } from "./grid_state";

export interface Column<Row> {
  id: string;
  title: string;
  help?: string;
  /** What it is sorted by. Columns of numbers are set to the right. */
  value: (row: Row) => string | number | null;
  show?: (row: Row) => ComponentChildren;
  text?: boolean;
}

interface Props<Row> {
  /** No other grid of the page has it. */
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  /** A column's id, after a "-" for the largest first. The view's `sort` goes before it. */
  sort?: string;
  keyOf: (row: Row) => string;
  selected?: (row: Row) => boolean;
  /** Of several selected rows, the one to bring into view. */
  anchor?: Row;
  onSelect?: (row: Row) => void;
  /** For a single click or Enter, in a grid without a selection. */
  onClick?: (row: Row) => void;
  /** For a double click or Enter. */
  onOpen?: (row: Row) => void;
  /** These three make it a tree. Its folds hold while `tree` is the same; its keys have no blank. */
  tree?: string;
  childrenOf?: (row: Row) => Row[];
  startsUnfolded?: (row: Row, level: number) => boolean;
}

interface Line<Row> {
  row: Row;
  key: string;
  level: number;
  unfolded?: boolean;
}

const PAGE_ROWS = 300;

function sorter<Row>(columns: Column<Row>[], sort: string): (rows: Row[]) => Row[] {
  const column = columns.find(({ id }) => id === sort.replace(/^-/, ""));
  if (!column) return (rows) => rows;
  const sign = sort.startsWith("-") ? -1 : 1;
  return (rows) =>
    [...rows].sort((one, other) => {
      const [a, b] = [column.value(one), column.value(other)];
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return sign * (a < b ? -1 : a > b ? 1 : 0);
    });
}

/** A table or a tree that can be sorted, and walked with the keys. */
export function Grid<Row>(props: Props<Row>): JSX.Element {
  const { rows, columns, keyOf, childrenOf } = props;
  const { view, adjust } = useView();
  const sort =
    sortIn(
      view,
      props.label,
      columns.map(({ id }) => id),
    ) ??
    props.sort ??
    "";
  const tree = `${props.label} ${props.tree}`;
  const folds = foldsIn(view, tree);
  const [wantedRows, setWantedRows] = useState(PAGE_ROWS);
  const body = useRef<HTMLTableSectionElement>(null);

  const sorted = sorter(columns, sort);
  const top = useMemo(() => sorted(rows), [rows, sort, columns]);
  const limit = Math.max(wantedRows, props.anchor ? top.indexOf(props.anchor) + PAGE_ROWS / 3 : 0);
  const lines: Line<Row>[] = [];
  const list = (siblings: Row[], level: number): void => {
    for (const row of siblings) {
      if (lines.length > limit) return;
      const key = keyOf(row);
      const children = childrenOf?.(row) ?? [];
      const unfolded =
        children.length > 0
          ? (folds.get(key) ?? props.startsUnfolded?.(row, level) ?? false)
          : undefined;
      lines.push({ row, key, level, unfolded });
      if (unfolded) list(sorted(children), level + 1);
    }
  };
  list(top, 0);

  const current = lines.find(({ row }) =>
    props.anchor ? row === props.anchor : props.selected?.(row),
  );
  useLayoutEffect(() => {
    if (!current || body.current?.contains(document.activeElement)) return;
    body.current?.children[lines.indexOf(current)]?.scrollIntoView({
      block: props.anchor ? "center" : "nearest",
    });
  }, [current?.key]);

  const fold = ({ key }: Line<Row>, unfolded: boolean): void =>
    adjust(withFolds(tree, folds.set(key, unfolded)));
  const walk = (event: KeyboardEvent, line: Line<Row>, at: number): void => {
    const moveTo = (index: number): void => {
      if (!lines[index]) return;
      (body.current?.children[index] as HTMLElement | undefined)?.focus();
      props.onSelect?.(lines[index].row);
    };
    const action = {
      ArrowUp: () => moveTo(at - 1),
      ArrowDown: () => moveTo(at + 1),
      ArrowRight: () => fold(line, true),
      ArrowLeft: () =>
        line.unfolded
          ? fold(line, false)
          : moveTo(lines.findLastIndex((above, index) => index < at && above.level < line.level)),
      Enter: () => (props.onOpen ?? props.onClick ?? props.onSelect)?.(line.row),
    }[event.key];
    if (!action || event.target !== event.currentTarget) return;
    event.preventDefault();
    action();
  };

  return (
    <div class="grid">
      <table aria-label={props.label} role={childrenOf ? "treegrid" : "grid"}>
        <thead>
          <tr>
            {columns.map(({ id, title, help, text }) => {
              const direction =
                sort === id ? "ascending" : sort === `-${id}` ? "descending" : undefined;
              const descending = direction ? direction === "ascending" : !text;
              return (
                <th
                  key={id}
                  class={text ? "text" : ""}
                  aria-sort={direction}
                  title={help && unquoted(help)}
                >
                  <button
                    onClick={() => adjust(withSort(view, props.label, descending ? `-${id}` : id))}
                  >
                    {title}
                  </button>
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody ref={body}>
          {lines.slice(0, limit).map((line, at) => (
            <tr
              key={line.key}
              tabIndex={line === (current ?? lines[0]) ? 0 : -1}
              aria-selected={props.selected?.(line.row)}
              aria-expanded={line.unfolded}
              aria-level={childrenOf && line.level + 1}
              onClick={() => (props.onClick ?? props.onSelect)?.(line.row)}
              onDblClick={() => props.onOpen?.(line.row)}
              onKeyDown={(event) => walk(event, line, at)}
            >
              {columns.map(({ id, value, show = value, text }, index) => (
                <td
                  key={id}
                  class={text ? "text" : ""}
                  data-column={id}
                  data-value={value(line.row)}
                >
                  {childrenOf && index === 0 ? (
                    <span class="branch" style={{ paddingLeft: `${line.level * 14}px` }}>
                      <i
                        class="fold"
                        onClick={() => fold(line, !line.unfolded)}
                        onDblClick={(event) => event.stopPropagation()}
                      />
                      {show(line.row)}
                    </span>
                  ) : (
                    show(line.row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {lines.length === 0 && <p class="empty">Nothing matches.</p>}
      {lines.length > limit && (
        <button class="more" onClick={() => setWantedRows(limit * 3)}>
          Show more{childrenOf ? "" : ` of the ${count(rows.length)} rows`}
        </button>
      )}
    </div>
  );
}
