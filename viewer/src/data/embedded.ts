import { Launch } from "../threads/launch";
import { LocalThreads } from "../threads/local_threads";
import { readPicture } from "../threads/picture_bytes";
import { wholeWindow } from "../threads/window";
import type { Order, Still } from "./backend";
import { Profile } from "./profile";
import { Reader } from "./reader";
import { Tables } from "./tables";

async function unpack(base64: string): Promise<Uint8Array> {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function readStill(reader: Reader, launch: Launch): Still {
  const look = { order: reader.text() as Order, depth: reader.varint() };
  return {
    launch,
    frame: { picture: readPicture(reader, launch), window: wholeWindow(launch), look },
  };
}

/** Reads what src/view/page/static_page.cpp put into the page. */
export async function loadEmbedded(base64: string): Promise<Profile> {
  const reader = new Reader(await unpack(base64));
  const firstView = reader.text();
  if (firstView && !location.hash) history.replaceState(null, "", `${location.href}#${firstView}`);
  const tables = new Tables(reader.text());
  const timeline = new Tables(reader.text());

  const answers = new Map(
    Array.from({ length: reader.varint() }, () => [reader.text(), reader.text()]),
  );
  const openers = new Map<string, () => LocalThreads | Still>();
  while (!reader.done) {
    const launch = new Launch(reader.text());
    const warps = reader.blob();
    let opened: LocalThreads | Still | undefined =
      warps.length > 0 ? undefined : readStill(reader, launch);
    openers.set(launch.key, () => (opened ??= new LocalThreads(launch, warps)));
  }
  const missing = (what: string): Promise<never> =>
    Promise.reject(new Error(`This page does not hold ${what}. \`warpglass view\` shows all.`));
  const answer = async (question: string, what: string): Promise<Tables> =>
    new Tables(answers.get(question) ?? (await missing(what)));
  return new Profile(tables, {
    hasThreads: (key) => openers.has(key),
    threads: async (key) => openers.get(key)?.() ?? missing("that launch's threads"),
    handoffs: (key, block) => answer(`handoffs ${key} ${block}`, `the arrows of block ${block}`),
    whatIf: (id) => answer(`what_if ${id}`, "this kernel's answers"),
    pair: (oldRow, newRow) => answer(`pair ${oldRow} ${newRow}`, "that pair of kernels"),
    hostWithin: ({ start, end }) => answer(`host ${start} ${end}`, "the host's calls in that gap"),
    timeline: {
      slice: () => Promise.resolve(timeline),
      item: async (id) =>
        timeline.matching("linked", "of", id).length > 0 ? timeline : missing("that event"),
    },
  });
}
