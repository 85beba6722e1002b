import type { ComponentChildren, JSX } from "preact";
import type { NameRow } from "../data/rows";
import { nameWithin } from "../format";
import { useKeys, useProfile } from "../hooks";
import { type Patch, useView } from "../view";

interface LinkProps {
  to: Patch;
  current?: boolean;
  class?: string;
  title?: string;
  children: ComponentChildren;
}

export function Link({ to, current, children, ...rest }: LinkProps): JSX.Element {
  const { go, link } = useView();
  const follow = (event: MouseEvent): void => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a href={link(to)} onClick={follow} aria-current={current ? "page" : undefined} {...rest}>
      {children}
    </a>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  /** Each value, with its text. */
  choices: readonly (readonly [string, string])[];
  onChoose: (value: string) => void;
}

export function Select({ label, value, choices, onChoose }: ChoiceProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChoose(event.currentTarget.value)}
      >
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Switch({ label, value, choices, onChoose }: ChoiceProps): JSX.Element {
  return (
    <div class="field" role="group" aria-label={label}>
      <span>{label}</span>
      <div class="switch">
        {choices.map(([choice, text]) => (
          <button key={choice} aria-pressed={choice === value} onClick={() => onChoose(choice)}>
            {text}
          </button>
        ))}
      </div>
    </div>
  );
}

interface SliderProps {
  label: string;
  value: number;
  min?: number;
  max: number;
  /** What it shows, if not its value. */
  text?: string;
  onSlide: (value: number) => void;
}

export function Slider({ label, text, onSlide, ...range }: SliderProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        type="range"
        aria-label={label}
        aria-valuetext={text}
        {...range}
        onInput={(event) => onSlide(event.currentTarget.valueAsNumber)}
      />
      <output>{text ?? range.value}</output>
    </label>
  );
}

/** Edits the view's `search`. */
export function Search({ what }: { what: string }): JSX.Element {
  const { view, adjust } = useView();
  useKeys({ Escape: () => adjust({ search: "" }) });
  return (
    <input
      type="search"
      placeholder={`Search ${what}`}
      aria-label={`Search ${what}`}
      value={view.get("search") ?? ""}
      onInput={(event) => adjust({ search: event.currentTarget.value })}
      onKeyDown={(event) => ["Enter", "Escape"].includes(event.key) && event.currentTarget.blur()}
    />
  );
}

export function Swatch({ colour }: { colour: string }): JSX.Element {
  return <i class="swatch" style={{ background: colour }} />;
}

/** A short name with its colour; the whole one shows on hover. */
export function FunctionName({ code, kernel }: { code: NameRow; kernel: NameRow }): JSX.Element {
  return (
    <span class="name" title={code.name}>
      <Swatch colour={useProfile().colour(code.slot)} />
      <span class="clipped">{nameWithin(kernel.short, code.short)}</span>
    </span>
  );
}

/** A number, over a bar of its share. */
export function Bar({
  share,
  children,
}: {
  share: number;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <span class="bar" style={{ "--share": `${Math.min(share || 0, 1) * 100}%` }}>
      {children}
    </span>
  );
}
