import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import * as h from "./harness.js";

const { advice, tables } = h.reportOf(h.EXAMPLE);
const collide = tables.tree.find((row) => row.function.includes("collide"));

for (const [way, start] of Object.entries(h.WAYS)) {
  describe(`the pages ${way}`, h.IN_BROWSER, () => {
    let browser, site, page;
    before(
      async () => ([browser, site] = await Promise.all([h.startBrowser(), start([h.EXAMPLE])])),
    );
    after(() => Promise.all([browser.close(), site.stop()]));
    afterEach(async () => {
      assert.deepEqual(page.problems, []);
      await page.close();
    });
    const open = async (state, options) =>
      (page = await h.openPage(browser, `${site.url}#${state}`, options));

    test("the first has the advice, which leads to the call, its source and its threads", async () => {
      await open("");
      assert.deepEqual(
        await page.locator(".finding p").allInnerTexts(),
        advice.map(({ text }) => text),
      );
      await h.click(
        page
          .locator(".finding", { hasText: "The long case is" })
          .getByText("See the call and its source")
          .first(),
      );
      const line = await page.locator(".code [aria-current]").innerText();
      assert.match(line, new RegExp(`\\b${collide.line}\\s.*collide\\(`, "s"));
      assert.ok(
        line.startsWith(
          `${((100 * collide.inclusive_warp_ns) / tables.tree[0].inclusive_warp_ns).toFixed(1)}%`,
        ),
      );
      await h.click(page.getByRole("button", { name: "The function" }));
      assert.equal(await page.locator(".source h2").innerText(), "collision.cu");
      await h.click(page.getByText("in the threads"));
      assert.deepEqual(
        Object.keys(await h.legend(page)).sort(),
        ["finished", "other", collide.function, "waiting"].sort(),
      );
    });

    test("the flat table has the report's functions, sorted and searched", async () => {
      await open("page=tree&table=flat&measure=thread");
      const shown = async () =>
        (await h.gridRows(page, "Calls")).map((row) => [
          row.function,
          row.total,
          row.self,
          row.calls,
          row.lanes,
        ]);
      const sortedBy = (column) =>
        tables.functions
          .toSorted((a, b) => b[column] - a[column])
          .map((row) => [
            row.function,
            row.inclusive_ns,
            row.exclusive_ns,
            row.calls,
            row.lanes_per_call,
          ]);
      assert.deepEqual(await shown(), sortedBy("exclusive_ns"));
      await h.click(page.getByRole("button", { name: "Total", exact: true }));
      assert.deepEqual(await shown(), sortedBy("inclusive_ns"));
      await page.getByRole("searchbox").fill("cross section");
      await h.settled(page);
      const found = sortedBy("inclusive_ns").filter(([name]) => /cross.*section/i.test(name));
      assert.ok(found.length > 0);
      assert.deepEqual(await shown(), found);
    });

    test("the functions that were mostly probe are marked", async () => {
      await open("page=tree&table=flat");
      const rough = tables.functions.filter((row) => row.probe_ns > row.exclusive_warp_ns);
      assert.ok(rough.length > 0 && rough.length < tables.functions.length);
      assert.equal(await page.locator("tbody tr", { hasText: /~\d/ }).count(), rough.length);
    });

    test("the top-down table has the report's tree, and keys walk it", async () => {
      await open("page=tree&search=_");
      const sorted = (rows) => rows.map((row) => row.join()).sort();
      assert.deepEqual(
        sorted(
          (await h.gridRows(page, "Calls")).map((row) => [
            row.function,
            row.total,
            row.self,
            row.calls,
          ]),
        ),
        sorted(
          tables.tree.map((row) => [
            row.function,
            row.inclusive_warp_ns,
            row.exclusive_warp_ns,
            row.calls,
          ]),
        ),
      );
      await page.locator("tbody tr").first().focus();
      await h.press(page, "ArrowDown", "ArrowDown");
      assert.equal(
        await page.locator(".flame [aria-pressed=true]").innerText(),
        "transport::collide",
      );
      await h.press(page, ...Array(5).fill("ArrowLeft"));
      assert.equal((await h.gridRows(page, "Calls")).length, 1);
    });

    test("a function's callers in the bottom-up table add up to it", async () => {
      const name = tables.functions
        .map((row) => row.function)
        .find((one) => tables.tree.filter((row) => row.function === one).length > 1);
      await open(`page=tree&table=bottom-up&search=${encodeURIComponent(name)}`);
      await h.click(page.locator(".fold").first());
      const [callee, ...callers] = await h.gridRows(page, "Calls");
      assert.ok(callers.length > 1);
      for (const column of ["total", "self", "calls"])
        assert.equal(h.sum(callers.map((row) => row[column])), callee[column]);
    });

    test("the flame graph's widths are shares, and a double click zooms", async () => {
      await open("page=tree");
      const width = async (name) =>
        (await page.locator(".flame button", { hasText: name }).first().boundingBox()).width;
      const share = collide.inclusive_warp_ns / tables.tree[0].inclusive_warp_ns;
      assert.ok(
        Math.abs((await width("collide")) / (await width("track_particles")) - share) < 0.002,
      );
      const box = await page.locator(".flame button", { hasText: "collide" }).boundingBox();
      await h.doubleClick(page, box.x + 10, box.y + 10);
      await h.settled(page);
      assert.equal(await width("collide"), await width("track_particles"));
    });

    test("keys turn the pages and change the theme", async () => {
      await open("", { colorScheme: "dark" });
      const background = () =>
        page.locator("body").evaluate((body) => globalThis.getComputedStyle(body).backgroundColor);
      assert.equal(await background(), "rgb(10, 12, 17)");
      await h.press(page, "t", "4");
      assert.equal(await background(), "rgb(243, 244, 248)");
      const [row] = await h.gridRows(page, "Launches");
      const [{ kernel, duration_ns, threads, records }] = tables.launches;
      assert.deepEqual(
        [row.kernel, row.duration, row.threads, row.records],
        [kernel, duration_ns, threads, records],
      );
      await h.press(page, "5");
      await page.getByLabel("Table", { exact: true }).selectOption("waves");
      await h.settled(page);
      assert.deepEqual(await h.gridRows(page, "waves"), tables.waves);
      await h.press(page, "2", "?");
      assert.match(await page.getByRole("dialog").innerText(), /zoom to a box/);
    });

    test("a mangled address still gives a view", async () => {
      await open(
        "page=threads&first=-5&count=1e99&start=x&end=-1&depth=99&order=size&focus=77&kernel=no",
      );
      assert.match(await page.locator("[role=status]").innerText(), /^32,768 threads/);
    });

    test("names that look like HTML stay text, and a loss shows on every page", async (context) => {
      const markup = await start([h.madeProfile("markup")]);
      context.after(() => markup.stop());
      page = await h.openPage(browser, markup.url);
      assert.equal(await page.locator("h1").innerText(), "./app <!--<script>");
      for (const key of "12345") {
        await h.press(page, key);
        assert.equal(await page.locator("main img, main b, main script").count(), 0);
        assert.ok(await page.getByText("incomplete profile").isVisible());
      }
      await h.press(page, "3");
      assert.match((await h.gridRows(page, "Calls"))[1].function, /^<b>größe<\/b>&amp;�x{4000}$/);
      await h.click(page.getByRole("button", { name: "Bottom-up" }));
      await h.click(page.locator(".fold").first());
      const totals = (await h.gridRows(page, "Calls")).map((row) => row.total);
      assert.deepEqual(totals, [800, 800, 300, 1000], "the recursive function and its two callers");
      await h.press(page, "4");
      await h.click(page.getByText("See the threads").last());
      assert.match(await page.locator("[role=status]").innerText(), /^3 threads over 500 ns/);
      assert.equal(await page.title(), "markup.wgp · Warpglass");
    });
  });
}
