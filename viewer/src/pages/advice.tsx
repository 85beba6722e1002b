import type { JSX } from "preact";
import { gainText } from "../counters/verdict";
import type { AdviceRow } from "../data/schema";
import { counted, duration, percent, place, words } from "../format";
import { useProfile } from "../hooks";
import { toTable } from "../links";
import { Link } from "../parts/controls";
import { Prose } from "../parts/notices";
import { evidenceOf } from "./evidence";

const MOST_CARDS = 8;

function AdviceCard({ change }: { change: AdviceRow }): JSX.Element {
  const profile = useProfile();
  const { kind, saved_ns, share, basis, gain, text } = change;
  const kernel = change.kernel ?? "";
  const facts = [
    saved_ns !== null &&
      `${gain === null && basis === "measured" ? "up to" : "about"} ${duration(saved_ns)} less`,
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
          {change.file !== null && `, at ${place(change)}`}{" "}
          <span class="faint">{facts.filter(Boolean).join(" · ")}</span>
        </h2>
        <p>
          <Prose text={text} />
        </p>
        <div class="links">
          {evidenceOf(profile, change).map(([title, to]) => (
            <Link key={title} to={to}>
              {title}
            </Link>
          ))}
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
      {more > 0 && <Link to={toTable("advice")}>See {counted(more, "lesser change")}</Link>}
      {remarks.map(({ text }, at) => (
        <p key={at} class="notice">
          <Prose text={text} />
        </p>
      ))}
      {changes.length + remarks.length === 0 && (
        <p class="empty">The measurements suggest no change.</p>
      )}
    </section>
  );
}
