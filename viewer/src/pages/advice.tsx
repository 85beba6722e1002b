import type { JSX } from "preact";
import { gainText, Prose } from "../counters/verdict";
import type { AdviceRow } from "../data/schema";
import { counted, duration, percent, place, words } from "../format";
import { useProfile } from "../hooks";
import { toCounters, toSource, toThreads, toTimeline, toTree } from "../links";
import { Link } from "../parts/controls";

const MOST_CARDS = 8;

/** The order of threads that shows a waste best. */
const THREAD_ORDERS: Record<string, string> = {
  lane_imbalance: "duration",
  late_wave: "start",
  tail: "sm",
};

function AdviceCard({ change }: { change: AdviceRow }): JSX.Element {
  const profile = useProfile();
  const { kind, saved_ns, share, basis, gain, text, id, process, start_ns, end_ns } = change;
  const kernel = change.kernel ?? "";
  const callee = profile.named(change.function ?? "");
  const threads = toThreads(profile, new Map(), kernel, callee);
  const isSampled = profile.tables.matching("source_kernels", "kernel", kernel).length > 0;
  const facts = [
    saved_ns !== null && `${gain === null ? "up to" : "about"} ${duration(saved_ns)} less`,
    gain !== null && `${gainText(gain)} as fast (${basis ?? "estimated"})`,
  ];
  return (
    <li class="panel finding">
      <span class="figure" title="The share of the run that it may save; savings do not add up">
        {share !== null && (
          <>
            {share < 0.1 ? percent(share) : `${Math.round(share * 100)}%`}
            <small>{basis}</small>
          </>
        )}
      </span>
      <div>
        <h2 title={kernel}>
          {words(kind)}
          {kernel && ` in ${profile.short(kernel)}`}
          {!isSampled && change.file !== null && `, at ${place(change)}`}{" "}
          <span class="faint">{facts.filter(Boolean).join(" · ")}</span>
        </h2>
        <p>
          <Prose text={text} />
        </p>
        <div class="links">
          {start_ns !== null && (
            <Link to={{ ...toTimeline(start_ns, end_ns), process: process ?? "" }}>
              See it on the timeline
            </Link>
          )}
          {id !== null && <Link to={toCounters(id)}>See its counters</Link>}
          {isSampled && change.file !== null && (
            <Link to={toSource(profile, kernel, change)}>{place(change)}</Link>
          )}
          {threads && (
            <Link to={{ ...threads, order: THREAD_ORDERS[kind] ?? "" }}>See the threads</Link>
          )}
          {change.function && (
            <Link to={toTree(profile, kernel, callee)}>See the call and its source</Link>
          )}
        </div>
      </div>
    </li>
  );
}

/** The first rows of the table "advice", and the findings that say why there are no more. */
export function Advice({ wide }: { wide: boolean }): JSX.Element {
  const { tables } = useProfile();
  const changes = tables.rows("advice");
  const remarks = tables.matching("findings", "remark", true);
  const more = tables.table("advice").total - MOST_CARDS;
  return (
    <section aria-label="Advice" class={wide ? "wide" : ""}>
      <h3>Advice, by the time that it saves in the whole run</h3>
      <ol>
        {changes.slice(0, MOST_CARDS).map((change) => (
          <AdviceCard key={change.rank} change={change} />
        ))}
      </ol>
      {more > 0 && (
        <Link to={{ page: "tables", table: "advice", search: "", sort: "" }}>
          See {counted(more, "lesser change")}
        </Link>
      )}
      {remarks.map(({ text }, at) => (
        <p key={at} class="notice">
          {text}
        </p>
      ))}
      {changes.length + remarks.length === 0 && (
        <p class="empty">The measurements suggest no change.</p>
      )}
    </section>
  );
}
