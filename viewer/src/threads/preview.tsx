import type { JSX } from "preact";
import type { Still, ThreadSource } from "../data/backend";
import { useLatest, useProfile, useSize } from "../hooks";
import { Swatch } from "../parts/controls";
import { Prose } from "../parts/notices";
import { useFrame } from "./frame";
import { ThreadPicture } from "./picture";
import { wholeWindow } from "./window";

function Whole({ source }: { source: ThreadSource | Still }): JSX.Element {
  const profile = useProfile();
  const { launch } = source;
  const [box, size] = useSize<HTMLDivElement>();
  const look =
    "frame" in source
      ? source.frame.look
      : ({ order: "thread", depth: launch.facts.depth } as const);
  const { value, busy } = useFrame(source, wholeWindow(launch), look, size);
  return (
    <>
      <div ref={box} class="preview" aria-busy={busy}>
        <ThreadPicture launch={launch} frame={value} window={wholeWindow(launch)} />
      </div>
      <div class="keys faint">
        {[...launch.coloured(look)].map(([id, slot]) => (
          <span key={id}>
            <Swatch colour={profile.colour(slot)} />
            {profile.function(id).short}
          </span>
        ))}
        <span>
          <Swatch colour="var(--waiting)" />
          idle
        </span>
      </div>
    </>
  );
}

/** A launch's whole thread view, small. */
export function Preview({ launch }: { launch: string }): JSX.Element {
  const { backend } = useProfile();
  const { value, error } = useLatest(() => backend.threads(launch), launch);
  return value ? (
    <Whole source={value} />
  ) : (
    <div class={error ? "preview empty" : "preview empty working"}>
      <Prose text={error ?? "Reading the launch's threads…"} />
    </div>
  );
}
