import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";

const NAMES = [
  "paper",
  "ink",
  "faint",
  "rule",
  "accent",
  "bad",
  "other",
  "waiting",
  "finished",
] as const;

/** The colours of theme.css, for canvases. */
export type Ink = Record<(typeof NAMES)[number], string> & { dark: boolean };

export const FONT = '"Inter", system-ui, sans-serif';

export function channels(colour: string): number[] {
  const digits = colour.length === 4 ? colour.replace(/\w/g, "$&$&") : colour;
  return [1, 3, 5].map((at) => parseInt(digits.slice(at, at + 2), 16));
}

/** Black or white, whichever is easier to read on this colour. */
export function inkOn(colour: string): string {
  const [red = 0, green = 0, blue = 0] = channels(colour);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#10141c" : "#ffffff";
}

/** Applies the chosen theme, or else the system's. */
export function useTheme(chosen: string | undefined): Ink {
  const query = useMemo(() => matchMedia("(prefers-color-scheme: dark)"), []);
  const [systemIsDark, setSystemIsDark] = useState(query.matches);
  useEffect(() => query.addEventListener("change", () => setSystemIsDark(query.matches)), [query]);
  const dark = chosen ? chosen === "dark" : systemIsDark;
  return useMemo(() => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    const style = getComputedStyle(document.documentElement);
    const colours = NAMES.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
    return { ...Object.fromEntries(colours), dark } as Ink;
  }, [dark]);
}

export const InkContext = createContext<Ink>(null!);

export function useInk(): Ink {
  return useContext(InkContext);
}
