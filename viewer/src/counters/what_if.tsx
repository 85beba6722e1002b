import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { VerdictsRow } from "../data/schema";
import type { Tables } from "../data/tables";
import { UNKNOWN, words } from "../format";
import { useLatest, useProfile } from "../hooks";
import { Slider } from "../parts/controls";
import { Prose } from "../parts/notices";
import { FIGURES, VerdictBadge } from "./verdict";

interface Stop {
  /** Null for a figure that was not measured. */
  value: number | null;
  own: boolean;
}

interface Answer {
  from: number;
  verdict: string;
  cause: string;
  cure: string;
  advice: string;
}

function stopText({ value }: Stop): string {
  return value === null ? UNKNOWN : `${Math.floor(value * 10) / 10}%`;
}

/** The answers are the rules' own, tabulated by src/view/page/what_if.cpp. */
function Sliders({ tables }: { tables: Tables }): JSX.Element {
  const axes = FIGURES.map((_, axis) => tables.matching<Stop>("stops", "axis", axis));
  const own = axes.map((stops) => stops.findIndex((stop) => stop.own));
  const [places, setPlaces] = useState(own);
  const cell = places.reduce((before, place, axis) => before * axes[axis]!.length + place, 0);
  const answer = tables.rows<Answer>("answers").findLast(({ from }) => from <= cell)!;
  return (
    <>
      <div class="sliders">
        {FIGURES.map(([id, title], axis) => (
          <Slider
            key={id}
            label={title}
            value={places[axis]!}
            max={axes[axis]!.length - 1}
            text={stopText(axes[axis]![places[axis]!]!)}
            onSlide={(place) => setPlaces(places.map((old, at) => (at === axis ? place : old)))}
          />
        ))}
      </div>
      <p aria-live="polite">
        <VerdictBadge verdict={answer.verdict} /> <span class="faint">{words(answer.cause)}</span>
      </p>
      <p>
        {answer.cure ? (
          <>
            <strong>First cure: {words(answer.cure)}.</strong> <Prose text={answer.advice} />
          </>
        ) : (
          "No cure applies."
        )}
      </p>
      {String(places) !== String(own) && (
        <button onClick={() => setPlaces(own)}>Back to this kernel's values</button>
      )}
    </>
  );
}

export function WhatIf({ row }: { row: VerdictsRow }): JSX.Element {
  const { backend } = useProfile();
  const { value, error } = useLatest(() => backend.whatIf(row.id), String(row.id));
  return (
    <section class="panel padded what-if" aria-label="What if">
      <h2>What if</h2>
      <p class="faint">
        What the rules would say of this kernel with other figures, all else being the same.
      </p>
      {value ? (
        <Sliders tables={value} />
      ) : (
        <p class={error ? "empty" : "empty working"}>
          <Prose text={error ?? "Asking the rules…"} />
        </p>
      )}
    </section>
  );
}
