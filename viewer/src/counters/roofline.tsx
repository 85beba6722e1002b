import type { JSX } from "preact";
import type { RooflineRow } from "../data/schema";
import { real, scaled, UNKNOWN } from "../format";
import { useProfile } from "../hooks";
import { type Axis, Chart } from "../parts/chart";
import { Swatch } from "../parts/controls";
import { gainText } from "./verdict";

/** Whole powers of ten around the values. */
function decades(title: string, values: number[]): Axis {
  const low = Math.floor(Math.log10(Math.min(...values) / 1.5));
  const high = Math.ceil(Math.log10(Math.max(...values) * 1.5));
  const powers = Array.from({ length: high - low + 1 }, (_, at) => 10 ** (low + at));
  const every = Math.ceil(powers.length / 8);
  const ticks = powers.filter((_, at) => at % every === 0);
  return {
    title,
    from: 10 ** low,
    to: 10 ** high,
    logarithmic: true,
    ticks: ticks.map((value) => [value, scaled(value, "").trim()]),
  };
}

export function Roofline({ id }: { id: number }): JSX.Element | null {
  const { tables, palette } = useProfile();
  const roofs = tables.matching("roofline", "id", id);
  if (roofs.length === 0) return null;
  const placed = roofs.filter((roof) => roof.intensity !== null);
  const x = decades("FLOP for each DRAM byte", [
    1,
    ...roofs.map((roof) => roof.ridge),
    ...placed.map((roof) => roof.intensity!),
  ]);
  const y = decades("FLOP/s", [
    ...roofs.flatMap((roof) => [roof.peak_flops, roof.peak_bytes_per_s * x.from]),
    ...placed.map((roof) => roof.flops!),
  ]);
  const colourOf = (roof: RooflineRow): string => palette[roofs.indexOf(roof) % palette.length]!;
  return (
    <section class="panel padded wide" aria-label="Roofline">
      <h2>Roofline</h2>
      <div class="roofline">
        <Chart label="Roofline" height={290} x={x} y={y}>
          {(xOf, yOf) =>
            roofs.map((roof) => {
              const [ridge, peak, start] = [
                xOf(roof.ridge),
                yOf(roof.peak_flops),
                yOf(roof.peak_bytes_per_s * x.from),
              ];
              const at = xOf(roof.intensity ?? 1);
              return (
                <g key={roof.roof} stroke={colourOf(roof)} fill={colourOf(roof)}>
                  <path d={`M${xOf(x.from)} ${start}L${ridge} ${peak}`} stroke="var(--faint)" />
                  <path d={`M${ridge} ${peak}H${xOf(x.to)}`} stroke-width="2" />
                  <circle cx={ridge} cy={peak} r="3" fill="var(--paper)" />
                  {roof.intensity !== null && (
                    <>
                      <path
                        d={`M${at} ${yOf(roof.flops!)}V${yOf(roof.attainable_flops!)}`}
                        stroke-dasharray="3 3"
                      />
                      <circle class="achieved" cx={at} cy={yOf(roof.flops!)} r="5" />
                    </>
                  )}
                </g>
              );
            })
          }
        </Chart>
        <div class="grid">
          <table>
            <thead>
              <tr>
                <th class="text">Roof</th>
                {["Peak", "Ridge", "Achieved", "Headroom"].map((title) => (
                  <th key={title}>{title}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {roofs.map((roof) => (
                <tr key={roof.roof}>
                  <td class="text">
                    <Swatch colour={colourOf(roof)} />
                    {roof.roof}
                  </td>
                  <td>{scaled(roof.peak_flops, "FLOP/s")}</td>
                  <td>{real(roof.ridge)}</td>
                  <td>{roof.flops === null ? UNKNOWN : scaled(roof.flops, "FLOP/s")}</td>
                  <td>{roof.headroom === null ? UNKNOWN : gainText(roof.headroom)}</td>
                </tr>
              ))}
            </tbody>
          </table>
          <p class="faint padded">
            The slope is DRAM's {scaled(roofs[0]!.peak_bytes_per_s, "B/s")}.{" "}
            {placed.length > 0
              ? "A filled dot is this kernel, and the dashes are its headroom."
              : "This kernel has no dot: it did no counted arithmetic, or used no DRAM."}
          </p>
        </div>
      </div>
    </section>
  );
}
