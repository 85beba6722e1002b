import type { ComponentChildren, JSX } from "preact";
import type { Tables } from "../data/tables";
import { count, duration, instant, place, words } from "../format";
import { useProfile } from "../hooks";
import { toHostDuring, toPythonLine } from "../links";
import { Link } from "../parts/controls";
import { KernelLinks } from "../parts/kernel_links";
import { gapCause, gapRange } from "./gaps";
import { around } from "./range";
import type { Fact, Linked } from "./rows";

/** A fact's label ends in its unit. */
function worded({ label, text }: Fact): [string, string] {
  if (typeof text === "string") return [words(label), text];
  if (label.endsWith("_ns")) return [words(label.slice(0, -3)), duration(text)];
  return [words(label), /bytes|faults|launches/.test(label) ? count(text) : String(text)];
}

function Facts({ facts }: { facts: [string, ComponentChildren][] }): JSX.Element {
  return (
    <dl>
      {facts.map(([label, text]) =>
        text ? (
          <div key={label}>
            <dt class="faint">{label}</dt>
            <dd>{text}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

/** What is known of the idle gap at this place of its table. */
export function GapDetails({ at }: { at: number }): JSX.Element {
  const profile = useProfile();
  const gap = profile.tables.rows("idle_gaps")[at]!;
  const [host, line] = [toHostDuring(profile, at), toPythonLine(profile, gap)];
  return (
    <section class="panel details" aria-label="Selection">
      <div class="heading">
        <h2 class="clipped">
          GPU {gap.gpu} is idle: {gapCause(gap)}
        </h2>
        {host ? (
          <Link to={host} class="button">
            See what the host did
          </Link>
        ) : (
          <span class="faint">
            To see what the host did, record with <code>--cpu</code>
          </span>
        )}
        <Link to={around(gapRange(gap))} class="button">
          Zoom to it
        </Link>
      </div>
      <div class="padded">
        <Facts
          facts={[
            ["start", instant(gap.start_ns, gap.duration_ns / 100)],
            ["duration", duration(gap.duration_ns)],
            ["Python's line", line ? <Link to={line}>{place(gap)}</Link> : place(gap)],
            ["in the range", gap.range],
            ["mostly in", gap.call],
            ["after", gap.after_call],
            ["in CUDA calls", duration(gap.in_calls_ns)],
            ["from the recording", gap.recording_ns > 0 && duration(gap.recording_ns)],
            ["ended by", profile.short(gap.next)],
            ["launched by thread", gap.thread],
          ]}
        />
      </div>
    </section>
  );
}

/** What is known of the selected interval. */
export function Details({ own, tables }: { own: Linked; tables: Tables }): JSX.Element {
  const length = own.end - own.start;
  const facts = new Map([
    ["start", instant(own.start, length / 100)],
    ["duration", duration(length)],
    ...tables.matching<Fact>("facts", "of", own.item).map(worded),
  ]);
  const others = tables.matching<Linked>("linked", "of", own.item).filter((box) => box !== own);
  return (
    <section class="panel details" aria-label="Selection">
      <div class="heading">
        <h2 class="clipped" title={own.kernel ?? own.name}>
          {own.name}
        </h2>
        {own.kernel !== null && (
          <KernelLinks
            kernel={own.kernel}
            shape={{ grid: facts.get("grid"), block: facts.get("block") }}
          />
        )}
        <Link to={around(own)} class="button">
          Zoom to it
        </Link>
      </div>
      <div class="padded">
        <Facts facts={[...facts]} />
        {others.length > 0 && (
          <ul aria-label="Linked">
            {others.map((box) => (
              <li key={box.item} class="clipped">
                <Link to={{ item: box.item, ...around(own, box) }}>{box.name}</Link>{" "}
                <span class="faint">{duration(box.end - box.start)}</span>
              </li>
            ))}
          </ul>
        )}
      </div>
    </section>
  );
}
