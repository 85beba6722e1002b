import type { JSX } from "preact";
import type { Still, ThreadSource } from "../data/backend";
import { duration, matches, nameWithin, percent } from "../format";
import { useProfile } from "../hooks";
import { Link, Search, Swatch } from "../parts/controls";
import { useView } from "../view";
import type { Frame } from "./frame";
import type { Launch } from "./launch";
import { toContext } from "./tree_link";

const MOST_ENTRIES = 200;

interface EntryProps {
  colour: string;
  name: string;
  /** Null if it cannot be known. */
  ns?: number | null;
  all: number;
}

function Entry({ colour, name, ns, all }: EntryProps): JSX.Element {
  return (
    <>
      <Swatch colour={colour} />
      <span class="clipped">{name}</span>
      {ns === null && <span class="share faint">unknown</span>}
      {typeof ns === "number" && (
        <span class="share" data-ns={Math.round(ns)} title={`${duration(ns)}, summed over threads`}>
          {percent(ns / all)}
        </span>
      )}
    </>
  );
}

/** Each function's running time, and the calling context that has the most of it. */
function runningTimes(
  launch: Launch,
  { picture, look }: Frame,
  wanted?: (id: number) => boolean,
): Map<number, { ns: number; busiest: number }> {
  const byNode = new Map<number, number>();
  const add = (standIn: number, node: number): void =>
    void byNode.set(standIn, (byNode.get(standIn) ?? 0) + picture.runningNs[node]!);
  if (wanted) {
    for (const node of launch.nodes.keys()) {
      const outermost = new Map(
        launch
          .path(node)
          .reverse()
          .map((at) => [launch.functionOf(at), at]),
      );
      for (const [id, at] of outermost) if (wanted(id)) add(at, node);
    }
  } else {
    launch.standIns(look).forEach(add);
  }
  const times = new Map<number, { ns: number; busiest: number }>();
  for (const [node, ns] of [...byNode].sort(([, a], [, b]) => b - a)) {
    const known = times.get(launch.functionOf(node));
    times.set(launch.functionOf(node), {
      ns: ns + (known?.ns ?? 0),
      busiest: known?.busiest ?? node,
    });
  }
  return times;
}

/** Where the visible threads' time went. A search finds functions at any depth, with their callees. */
export function Legend({
  source,
  frame,
}: {
  source: ThreadSource | Still;
  frame?: Frame;
}): JSX.Element {
  const profile = useProfile();
  const { view, adjust } = useView();
  if (!frame) return <aside class="panel legend" />;
  const { launch } = source;
  const isStill = "frame" in source;
  const { picture, look } = frame;
  const search = view.get("search") ?? "";

  const isFound = (id: number): boolean => matches(profile.function(id).name, search);
  const times = runningTimes(launch, frame, search ? isFound : undefined);
  const all = picture.runningNs.reduce(
    (sum, ns) => sum + ns,
    picture.waitingNs + picture.finishedNs,
  );
  const coloured = launch.coloured(look);
  const kernel = profile.function(launch.facts.kernel).short;
  const entries = [...times]
    .filter(([id, { ns }]) => ns > 0 || search || id === look.focus)
    .sort(([, a], [, b]) => b.ns - a.ns);

  return (
    <aside class="panel legend" aria-label="Legend">
      <Search what="functions" />
      <h3>
        {source.launch.hasRoles ? "Phases" : "Running"}
        {search && ", with callees"}
      </h3>
      <ul>
        {entries.slice(0, MOST_ENTRIES).map(([id, { ns, busiest }]) => {
          if (id < 0) {
            return (
              <li key={id}>
                <Entry colour="var(--other)" name="all other code" ns={ns} all={all} />
              </li>
            );
          }
          const { name, short, slot } = profile.function(id);
          const colour = profile.colour(search ? slot : coloured.get(id));
          return (
            <li key={id} data-function={name}>
              <button
                title={isStill ? name : `${name}\nClick to highlight it, with its callees`}
                disabled={isStill}
                aria-pressed={id === look.focus}
                onClick={() => adjust({ focus: id === look.focus ? "" : id })}
              >
                <Entry colour={colour} name={nameWithin(kernel, short)} ns={ns} all={all} />
              </button>
              <Link
                to={toContext(profile, launch, busiest)}
                title="Show it in the call tree, with its source"
              >
                →
              </Link>
            </li>
          );
        })}
        {entries.length === 0 && (
          <li class="faint">{search ? "No function matches." : "Nothing runs here."}</li>
        )}
      </ul>
      {look.focus !== undefined && (
        <button onClick={() => adjust({ focus: "" })}>Colour all functions</button>
      )}
      <h3>Idle</h3>
      <ul class="idle">
        <li data-state="waiting" title="Other lanes of its warp run another path">
          <Entry
            colour="var(--waiting)"
            name="waiting for other lanes"
            ns={launch.showsWaiting ? picture.waitingNs : null}
            all={all}
          />
        </li>
        <li data-state="finished" title="Its work is done, but its warp still holds its lane">
          <Entry
            colour="var(--finished)"
            name="finished before its warp"
            ns={picture.finishedNs}
            all={all}
          />
        </li>
        <li title="Its block has not started, or its warp has ended">
          <Entry colour="var(--paper)" name="not on an SM" all={all} />
        </li>
      </ul>
      <p class="faint">
        Shares are of the visible threads' time on an SM. The more lanes idle, the fainter the
        colour.
        {!launch.showsWaiting &&
          " This launch makes no calls, so waiting cannot be seen, and counts as running."}
      </p>
      {!isStill && source.coarse && (
        <p class="notice">
          To fit this page, calls are summed over stretches of time, so zoomed figures are
          estimates. <code>warpglass view</code> shows each call.
        </p>
      )}
    </aside>
  );
}
