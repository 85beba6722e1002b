import { Launch } from "../threads/launch";
import { readPicture } from "../threads/picture_bytes";
import { Warp } from "../threads/warp";
import type { Look, Moment, Order, Picture, ThreadSource, Window } from "./backend";
import { Profile } from "./profile";
import { Reader } from "./reader";
import { Tables } from "./tables";

// Asks src/view/server/api.cpp.
async function ask(name: string, query: object = {}): Promise<Response> {
  const pairs = Object.entries(query).filter(([, value]) => value !== undefined);
  const response = await fetch(`${name}?${new URLSearchParams(pairs).toString()}`).catch(() => {
    throw new Error("The server does not answer. Is `warpglass view` still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function askForTables(name: string, query?: object): Promise<Tables> {
  return new Tables(await (await ask(name, query)).text());
}

async function askForBytes(name: string, query: object): Promise<Reader> {
  return new Reader(new Uint8Array(await (await ask(name, query)).arrayBuffer()));
}

class ServerThreads implements ThreadSource {
  readonly coarse = false;
  private last?: { thread: number; warp: Warp };

  constructor(readonly launch: Launch) {}

  async picture(window: Window, look: Look, columns: number, rows: number): Promise<Picture> {
    const query = { launch: this.launch.key, ...window, ...look, width: columns, height: rows };
    return readPicture(await askForBytes("picture", query), this.launch);
  }

  async pick(pixel: Window, look: Look, slot: number): Promise<Moment | null> {
    const response = await ask("pick", { launch: this.launch.key, ...pixel, ...look, slot });
    return (await response.json()) as Moment | null;
  }

  async warp(moment: Moment): Promise<Warp> {
    if (this.last?.thread === moment.thread && this.last.warp.covers(moment.clock)) {
      return this.last.warp;
    }
    const warp = new Warp(await askForBytes("thread", { launch: this.launch.key, ...moment }));
    this.last = { thread: moment.thread, warp };
    return warp;
  }

  async rowOf(thread: number, order: Order): Promise<number> {
    return Number(await (await ask("row", { launch: this.launch.key, thread, order })).text());
  }
}

export async function loadFromServer(): Promise<Profile> {
  return new Profile(await askForTables("document"), {
    hasThreads: () => true,
    handoffs: (launch, block) => askForTables("handoffs", { launch, block }),
    whatIf: (id) => askForTables("what_if", { id }),
    pair: (oldRow, newRow) => askForTables("pair", { old: oldRow, new: newRow }),
    hostWithin: (range) => askForTables("host", range),
    rankAddress: (rank) => `rank/${rank}/`,
    timeline: {
      slice: (query) => askForTables("timeline", query),
      item: (id) => askForTables("timeline_item", { id }),
    },
    async threads(launch) {
      return new ServerThreads(new Launch(await (await ask("launch", { launch })).text()));
    },
  });
}
