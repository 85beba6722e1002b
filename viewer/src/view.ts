// The view's state. It lives in the address after the "#", so that a link shows the same view.
import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";

export type View = ReadonlyMap<string, string>;
export type Patch = Record<string, string | number | undefined>;

export interface Viewing {
  view: View;
  /** For small steps, which the browser's Back button skips. */
  adjust: (patch: Patch) => void;
  go: (patch: Patch) => void;
  link: (patch: Patch) => string;
}

// Safari refuses more than about three changes of address a second.
const ADDRESS_DELAY_MS = 350;

function fromAddress(url = location.href): View {
  return new Map(new URLSearchParams(new URL(url).hash.slice(1)));
}

function address(view: View): string {
  // In a notebook's frame, a bare "#" would be taken as a part of the notebook's own address.
  return `${location.href.split("#")[0]}#${new URLSearchParams([...view]).toString()}`;
}

function patched(view: View, patch: Patch): View {
  const next = new Map(view);
  for (const [name, value] of Object.entries(patch)) {
    if (value === undefined || value === "") next.delete(name);
    else next.set(name, String(value));
  }
  return next;
}

/** The theme is the user's taste and no step, so Back leaves it. */
function withThemeOf(last: View, next: View): View {
  return last.has("theme") ? patched(next, { theme: last.get("theme") }) : next;
}

export function numberIn(view: View, name: string): number | undefined {
  const value = Number(view.get(name));
  return Number.isFinite(value) ? value : undefined;
}

export function choiceIn<T extends string>(view: View, name: string, choices: readonly T[]): T {
  return choices.find((choice) => choice === view.get(name)) ?? choices[0]!;
}

export function useAddress(): Viewing {
  const [view, setView] = useState(fromAddress);
  useEffect(() => {
    // By now, a late write of the last view may have replaced the address.
    const follow = (event: HashChangeEvent): void =>
      setView((last) => withThemeOf(last, fromAddress(event.newURL)));
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  useEffect(() => {
    const timer = setTimeout(() => history.replaceState(null, "", address(view)), ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [view]);
  return useMemo(
    () => ({
      view,
      adjust: (patch) => setView((latest) => patched(latest, patch)),
      go(patch) {
        history.replaceState(null, "", address(view));
        history.pushState(null, "", address(patched(view, patch)));
        setView(patched(view, patch));
      },
      link: (patch) => address(patched(view, patch)),
    }),
    [view],
  );
}

export const ViewContext = createContext<Viewing>(null!);

export function useView(): Viewing {
  return useContext(ViewContext);
}
