import { createContext, type RefObject } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Profile } from "./data/profile";

export const ProfileContext = createContext<Profile>(null!);

export function useProfile(): Profile {
  return useContext(ProfileContext);
}

export interface Latest<T> {
  /** The last result, which may be for an earlier `key`. */
  value?: T;
  error?: string;
  busy: boolean;
}

/** Runs `work` whenever `key` changes. One runs at a time, and those overtaken meanwhile never do. */
export function useLatest<T>(work: () => Promise<T>, key: string): Latest<T> {
  const [result, setResult] = useState<{ key?: string; value?: T; error?: string }>({});
  const running = useRef(false);
  useLayoutEffect(() => {
    if (running.current || result.key === key) return;
    running.current = true;
    const finish = (outcome: typeof result): void => {
      running.current = false;
      setResult(outcome);
    };
    work().then(
      (value) => finish({ key, value }),
      (error: Error) => finish({ key, error: error.message }),
    );
  }, [key, result]);
  return { ...result, busy: result.key !== key };
}

export interface Size {
  width: number;
  height: number;
}

export function useSize<E extends HTMLElement>(): [RefObject<E | null>, Size] {
  const element = useRef<E>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observed = element.current!;
    const observer = new ResizeObserver(() => {
      setSize({ width: observed.clientWidth, height: observed.clientHeight });
    });
    observer.observe(observed);
    return () => observer.disconnect();
  }, []);
  return [element, size];
}

/** Actions for keys, by `KeyboardEvent.key`. They rest under a dialog or a modifier, and in a field. */
export function useKeys(actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useEffect(() => {
    const act = (event: KeyboardEvent): void => {
      const field = event.target instanceof Element ? event.target.closest("input, select") : null;
      const isSlider = field?.matches("[type=range]");
      if (field && (!isSlider || event.key.startsWith("Arrow"))) return;
      if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (document.querySelector("dialog[open]")) return;
      const action = latest.current[event.key];
      if (!action) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", act);
    return () => removeEventListener("keydown", act);
  }, []);
}
