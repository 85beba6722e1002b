import type { JSX } from "preact";
import { count, ticks, words } from "../format";
import { useProfile } from "../hooks";
import { type Axis, Chart } from "../parts/chart";

const VARIED = [
  ["registers", "Registers of a thread", 1],
  ["block_size", "Threads in a block", 1],
  ["shared_bytes", "Shared memory of a block, KiB", 1024],
] as const;

const PERCENT: Axis = {
  title: "Occupancy",
  from: 0,
  to: 100,
  ticks: [0, 25, 50, 75, 100].map((value) => [value, `${value}%`]),
};

export function OccupancyCurves({ id }: { id: number }): JSX.Element | null {
  const { tables } = useProfile();
  const points = tables.matching("occupancy_curves", "id", id);
  const now = tables.matching("occupancy", "id", id)[0];
  if (points.length === 0 || !now) return null;
  return (
    <section class="panel padded wide" aria-label="Occupancy curves">
      <h2>What limits occupancy</h2>
      <p class="faint">
        It can reach {count(now.theoretical_pct)}%; the limiter is {words(now.limiter)}. Each curve
        changes one thing, and the dot is this kernel.
      </p>
      <div class="curves">
        {VARIED.map(([varied, title, unit]) => {
          const curve = points.filter((point) => point.varied === varied);
          const to = Math.max(...curve.map((point) => point.value / unit), 1);
          const x: Axis = {
            title,
            from: 0,
            to,
            ticks: ticks(0, to, 6).values.map((value) => [value, count(value)]),
          };
          return (
            <Chart key={varied} label={title} height={180} x={x} y={PERCENT}>
              {(xOf, yOf) => (
                <g stroke="var(--accent)" stroke-width="2" fill="none">
                  <polyline
                    points={curve
                      .map((point) => `${xOf(point.value / unit)},${yOf(point.theoretical_pct)}`)
                      .join(" ")}
                  />
                  {curve.flatMap((point) =>
                    point.current ? (
                      <circle
                        cx={xOf(point.value / unit)}
                        cy={yOf(point.theoretical_pct)}
                        r="4"
                        fill="var(--paper)"
                      />
                    ) : (
                      []
                    ),
                  )}
                </g>
              )}
            </Chart>
          );
        })}
      </div>
    </section>
  );
}
