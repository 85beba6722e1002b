import type { FunctionComponent } from "preact";
import { CountersPage } from "./counters/page";
import { DiffPage } from "./diff/page";
import { HostPage } from "./host/page";
import { LaunchesPage } from "./pages/launches";
import { OverviewPage } from "./pages/overview";
import { TablesPage } from "./pages/tables";
import { PhasesPage } from "./phases/page";
import { ProbesPage } from "./probes/page";
import { PythonPage } from "./python/page";
import { RanksPage } from "./ranks/page";
import { SourcePage } from "./source/page";
import { THREAD_KEYS, ThreadsPage } from "./threads/page";
import { TIMELINE_KEYS, TimelinePage } from "./timeline/page";
import { TreePage } from "./tree/page";

export interface Page {
  id: string;
  title: string;
  /** The page is offered if this table has rows. */
  table: string;
  Body: FunctionComponent;
  /** For the help: keys or gestures, and what they do. */
  keys?: [string, string][];
}

// A new page is one more line here. A new table needs none: it shows under Tables.
export const PAGES: Page[] = [
  { id: "overview", title: "Overview", table: "run", Body: OverviewPage },
  { id: "ranks", title: "Ranks", table: "job", Body: RanksPage },
  {
    id: "timeline",
    title: "Timeline",
    table: "timeline_tracks",
    Body: TimelinePage,
    keys: TIMELINE_KEYS,
  },
  { id: "python", title: "Python", table: "python_lines", Body: PythonPage },
  { id: "host", title: "Host", table: "host_tree", Body: HostPage },
  { id: "phases", title: "Phases", table: "phases", Body: PhasesPage },
  {
    id: "threads",
    title: "Threads",
    table: "longest_launches",
    Body: ThreadsPage,
    keys: THREAD_KEYS,
  },
  { id: "tree", title: "Call tree", table: "tree", Body: TreePage },
  { id: "counters", title: "Counters", table: "verdicts", Body: CountersPage },
  { id: "source", title: "Source", table: "source_kernels", Body: SourcePage },
  { id: "probes", title: "Probes", table: "probe_totals", Body: ProbesPage },
  { id: "diff", title: "Changes", table: "diff_kernels", Body: DiffPage },
  { id: "launches", title: "Launches", table: "launches", Body: LaunchesPage },
  { id: "tables", title: "Tables", table: "run", Body: TablesPage },
];
