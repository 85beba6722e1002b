import type { JSX } from "preact";
import { useErrorBoundary, useRef } from "preact/hooks";
import type { Profile } from "./data/profile";
import { ProfileContext, useKeys } from "./hooks";
import { type Page, PAGES } from "./pages";
import { Link } from "./parts/controls";
import { Problem } from "./parts/notices";
import { InkContext, useTheme } from "./theme";
import { useAddress, ViewContext } from "./view";

const COMMON_KEYS: [string, string][] = [
  ["1 – 9", "go to a page"],
  ["/", "search"],
  ["↑ ↓ ← → Enter", "move in a table, fold and unfold, open"],
  ["t", "light or dark"],
  ["?", "this help; Esc closes it"],
];

function Logo({ palette }: { palette: string[] }): JSX.Element {
  return (
    <svg
      width="20"
      height="20"
      viewBox="0 0 16 16"
      stroke-width="3"
      stroke-linecap="round"
      aria-hidden="true"
    >
      {["M2 3h7", "M2 8h12", "M2 13h4"].map((line, at) => (
        <path key={line} d={line} stroke={palette[at]} />
      ))}
    </svg>
  );
}

function Guarded({ page }: { page: Page }): JSX.Element {
  const [error] = useErrorBoundary() as [Error | undefined, unknown];
  return error ? <Problem text={`This page failed: ${error.message}`} /> : <page.Body />;
}

export function App({ profile }: { profile: Profile }): JSX.Element {
  const viewing = useAddress();
  const ink = useTheme(viewing.view.get("theme"));
  const help = useRef<HTMLDialogElement>(null);
  const pages = PAGES.filter(({ table }) => profile.tables.has(table));
  const page = pages.find(({ id }) => id === viewing.view.get("page")) ?? pages[0]!;
  const turnTo = (id: string): Record<string, string> => ({ page: id, search: "", sort: "" });
  const switchTheme = (): void => viewing.adjust({ theme: ink.dark ? "light" : "dark" });
  const closeHelp = (event: KeyboardEvent): void => {
    if (event.key !== "?") return;
    event.preventDefault();
    help.current?.close();
  };
  useKeys({
    ...Object.fromEntries(pages.map(({ id }, at) => [at + 1, () => viewing.go(turnTo(id))])),
    "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
    "?": () => help.current?.showModal(),
    t: switchTheme,
  });

  return (
    <ProfileContext.Provider value={profile}>
      <ViewContext.Provider value={viewing}>
        <InkContext.Provider value={ink}>
          <header>
            <span class="brand">
              <Logo palette={profile.palette} /> Warpglass
            </span>
            <nav>
              {pages.map(({ id, title }) => (
                <Link key={id} to={turnTo(id)} current={id === page.id}>
                  {title}
                </Link>
              ))}
            </nav>
            {!profile.run.complete && (
              <Link to={turnTo("overview")} class="badge bad">
                incomplete profile
              </Link>
            )}
            <span class="faint clipped">{profile.run.name}</span>
            <button onClick={switchTheme}>{ink.dark ? "Light" : "Dark"}</button>
            <button onClick={() => help.current?.showModal()}>Keys</button>
          </header>
          <main key={page.id}>
            <Guarded page={page} />
          </main>
          <dialog
            ref={help}
            onClick={() => help.current?.close()}
            onKeyDown={closeHelp}
            aria-label="Keys"
          >
            <h2>Keys</h2>
            <dl class="facts">
              {[...(page.keys ?? []), ...COMMON_KEYS].flatMap(([keys, effect]) => [
                <dt key={keys}>
                  <kbd>{keys}</kbd>
                </dt>,
                <dd key={effect}>{effect}</dd>,
              ])}
            </dl>
          </dialog>
        </InkContext.Provider>
      </ViewContext.Provider>
    </ProfileContext.Provider>
  );
}
