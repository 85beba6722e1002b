import type { Place } from "./data/rows";

const TIME_UNITS = ["ns", "µs", "ms", "s"];
export const UNKNOWN = "–";

// Making one of these takes far longer than using it.
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const ROUGH = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export function count(value: number | null): string {
  return value === null ? UNKNOWN : WHOLE.format(value);
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : /(ch|s)$/.test(noun) ? "es" : "s"}`;
}

/** With three significant digits, or as many as its whole part has. */
export function real(value: number | null): string {
  if (value === null) return UNKNOWN;
  if (Math.abs(value) >= 100) return count(value);
  return ROUGH.format(value);
}

function timeUnit(ns: number): number {
  return Math.min(Math.max(Math.floor(Math.log10(ns * 1.0005) / 3), 0), TIME_UNITS.length - 1);
}

export function duration(ns: number | null): string {
  if (ns === null) return UNKNOWN;
  const unit = timeUnit(ns);
  return `${real(ns / 1000 ** unit)} ${TIME_UNITS[unit]}`;
}

/** A point in time up to `latest`, with enough digits to tell it from one `step` away. */
export function instant(ns: number, step: number, latest = ns): string {
  const unit = timeUnit(latest);
  const digits = Math.max(unit * 3 - Math.floor(Math.log10(Math.max(step, 1))), 0);
  return `${(ns / 1000 ** unit).toFixed(digits)} ${TIME_UNITS[unit]}`;
}

export function percent(share: number | null): string {
  if (share === null || !Number.isFinite(share)) return UNKNOWN;
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

/** With a prefix for thousands: "3.35 TB/s". */
export function scaled(value: number, unit: string): string {
  const power = Math.min(Math.max(Math.floor(Math.log10(value * 1.0005) / 3), 0), 6);
  return `${real(value / 1000 ** power)} ${" kMGTPE"[power]!.trim()}${unit}`;
}

/** A name such as "long_scoreboard", for a sentence. */
export function words(name: string): string {
  return name.replaceAll("_", " ");
}

/** A sentence with `code` in it, for a place that takes only text. */
export function unquoted(sentence: string): string {
  return sentence.replaceAll("`", "");
}

/** A function's name for a small room: "Tensor at::add<int>(at::Tensor)" gives "add<int>". */
export function ownName(name: string): string {
  const plain = name.replaceAll("(anonymous namespace)::", "");
  let [start, depth] = [0, 0];
  for (let at = 0; at < plain.length; at++) {
    if (at === start && /^operator\W/.test(plain.slice(at)))
      return plain.slice(start).replace(/^(operator(\(\))?[^(]*).*/, "$1");
    const letter = plain[at]!;
    // A blank before the bracket makes it a remark, as in "step (inlined)".
    if (depth === 0 && letter === "(" && at > start && plain[at - 1] !== " ") {
      if (!plain.includes(")::", at)) return plain.slice(start, at).replace(/^[\w:*& ]* /, "");
    }
    depth += Number("<({[".includes(letter)) - Number(">)}]".includes(letter));
    if (depth === 0 && plain.startsWith("::", at)) start = ++at + 1;
  }
  return plain.slice(start);
}

/** Without the kernel's namespace, which most of its functions share. */
export function nameWithin(kernel: string, name: string): string {
  const namespace = /^[^<]*::/.exec(kernel)?.[0] ?? "";
  return name.startsWith(namespace) ? name.slice(namespace.length) : name;
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function place({ file, line }: Place): string {
  return file === null ? "" : `${fileName(file)}:${line}`;
}

/** Round values between two ends, at most `most` of them and at least `finest` apart. */
export function ticks(
  from: number,
  to: number,
  most: number,
  finest = 1,
): { step: number; values: number[] } {
  const least = Math.max((to - from) / Math.max(most, 1), finest);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const values = [];
  for (let at = Math.ceil(from / step); at * step <= to; at++) values.push(at * step);
  return { step, values };
}

/** Whether a text has every word of a search, in any case. */
export function matches(text: string, search: string): boolean {
  const lower = text.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}
