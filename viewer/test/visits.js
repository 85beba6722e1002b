import assert from "node:assert/strict";
import { after, afterEach, before } from "node:test";
import * as h from "./harness.js";

/**
 * For a suite whose tests each look at a profile or two. It gives `visit(args, state, start)`, which
 * opens a page of 1280 by 720. The browser, and the site of the same arguments, serve all tests.
 */
export function visits() {
  const sites = new Map();
  const pages = [];
  let browser;
  before(async () => (browser = await h.startBrowser()));
  afterEach(async () => {
    const problems = pages.flatMap((page) => page.problems);
    await Promise.all(pages.splice(0).map((page) => page.close()));
    assert.deepEqual(problems, []);
  });
  after(() => Promise.all([browser.close(), ...[...sites.values()].map((site) => site.stop())]));
  return async (args, state = "", start = h.serve) => {
    const key = `${start.name} ${args}`;
    if (!sites.has(key)) sites.set(key, await start([args].flat()));
    const { url } = sites.get(key);
    const viewport = { width: 1280, height: 720 };
    pages.push(
      await h.openPage(browser, state ? `${url.split("#")[0]}#${state}` : url, { viewport }),
    );
    return pages.at(-1);
  };
}

/** The view's state but for its search and sorting. The address gets it only after a delay. */
export async function stateOf(page) {
  const link = await page.locator("nav [aria-current]").getAttribute("href");
  return Object.fromEntries(new globalThis.URLSearchParams(link.split("#")[1]));
}

export function follow(page, name) {
  return h.click(page.getByRole("link", { name }).first());
}
