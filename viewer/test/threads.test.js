import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { after, afterEach, before, describe, test } from "node:test";
import * as h from "./harness.js";

const report = h.reportOf(h.EXAMPLE);
const { tree } = report.tables;
const [launch] = report.tables.launches;

function pathOf(row, rows = tree) {
  return row
    ? [
        ...pathOf(
          rows.find(({ node }) => node === row.parent),
          rows,
        ),
        row,
      ]
    : [];
}

/** What the legend must say of each function at a depth, from the report's tree. */
function runningAt(depth, rows = tree) {
  const times = {};
  for (const row of rows) {
    const name = pathOf(row, rows)[Math.min(depth, row.depth)].function;
    times[name] = (times[name] ?? 0) + row.active_ns;
  }
  return Object.fromEntries(Object.entries(times).filter(([, ns]) => ns > 0));
}

function canvasColumn(page, x) {
  return page.getByLabel("Threads over time").evaluate((canvas, share) => {
    return [
      ...canvas.getContext("2d").getImageData(canvas.width * share, 0, 1, canvas.height).data,
    ];
  }, x);
}

describe("the thread view", h.IN_BROWSER, () => {
  let browser, page;
  before(async () => (browser = await h.startBrowser()));
  after(() => browser.close());
  const open = async (url, options) => (page = await h.openPage(browser, url, options));
  const closePage = async () => {
    assert.deepEqual(page.problems, []);
    await page.close();
  };

  for (const [way, start] of Object.entries(h.WAYS)) {
    describe(way, () => {
      let site;
      before(async () => (site = await start([h.EXAMPLE])));
      after(() => site.stop());
      afterEach(closePage);

      test("the legend has the report's times at each depth", async () => {
        await open(`${site.url}#page=threads&depth=0`);
        for (let depth = 0; depth <= Math.max(...tree.map((row) => row.depth)); depth++) {
          const { waiting, finished, ...running } = await h.legend(page);
          assert.deepEqual(running, runningAt(depth));
          const { path_wait_share, finished_early_share, active_share } = report.tables.lanes[0];
          const perShare = h.sum(Object.values(running)) / active_share;
          assert.ok(Math.abs(waiting - path_wait_share * perShare) < 1);
          assert.ok(Math.abs(finished - finished_early_share * perShare) < 1);
          await h.press(page, "]");
        }
        await page.getByLabel("Call depth").fill("1");
        await h.settled(page);
        assert.equal(
          Object.keys(await h.legend(page)).length,
          Object.keys(runningAt(1)).length + 2,
        );
      });

      test("the quarters of the view add up to the whole, in each order", async () => {
        await open(`${site.url}#page=threads`);
        const whole = h.sum(Object.values(await h.legend(page)));
        for (const order of ["sm", "duration"]) {
          let total = 0;
          for (const [first, start] of [
            [0, 0],
            [16384, 0],
            [0, 0.5],
            [16384, 0.5],
          ]) {
            const [from, to] = [start, start + 0.5].map((share) => share * launch.duration_ns);
            await page.goto(
              `${site.url}#page=threads&order=${order}&first=${first}&count=16384&start=${from}&end=${to}`,
            );
            await h.settled(page);
            total += h.sum(Object.values(await h.legend(page)));
          }
          assert.ok(Math.abs(total - whole) < 20, `${total} against ${whole}`);
        }
      });

      test("dragging, the wheel and keys zoom, and the address keeps the view", async () => {
        await open(`${site.url}#page=threads`);
        const status = () => page.locator("[role=status]").innerText();
        const threads = async () => Number((await status()).split(" ")[0].replace(",", ""));
        assert.equal(await threads(), launch.threads);
        await h.drag(page, [0.1, 0.25], [0.35, 0.75]);
        assert.ok(Math.abs((await threads()) - launch.threads / 2) < 100);
        assert.match(await status(), /over 20\d µs/);

        const zoomed = await h.legend(page);
        await page.reload();
        await h.settled(page);
        assert.deepEqual(await h.legend(page), zoomed);
        await h.press(page, "ArrowRight");
        assert.notDeepEqual(await h.legend(page), zoomed);
        await page.mouse.move(...(await h.pointAt(page, 0.5, 0.5)));
        await page.mouse.wheel(0, -240);
        await h.settled(page);
        assert.ok(Math.abs((await threads()) - launch.threads / 4) < 100);
        await page.goBack();
        await h.settled(page);
        assert.equal(await threads(), launch.threads);
        await h.press(page, "+", "+", "-");
        assert.equal(await threads(), launch.threads / 2);
        await h.press(page, "0");
        assert.equal(await threads(), launch.threads);
      });

      test("a double click leads to one warp, and its hover to a stack of the report's tree", async () => {
        await open(`${site.url}#page=threads&depth=3`);
        await h.doubleClick(page, ...(await h.pointAt(page, 0.05, 0.1)));
        await page.getByText("32 threads over").waitFor();
        await h.settled(page);

        const csv = h.warpglass("export", h.EXAMPLE, "--format", "csv", "--table", "threads");
        const selected = await page.getByRole("region", { name: "Selected thread" }).innerText();
        const [, thread, block, sm, calls] =
          /Thread (\d+) of block (\d+)\s.*SM (\d+).*, (\d+) calls/s.exec(selected);
        assert.match(
          csv,
          new RegExp(`^0,\\d+,1,${block},${thread},${sm},\\d+,\\d+,\\d+,${calls},`, "m"),
        );

        const short = (row) => row.function.replace("(anonymous namespace)::", "").split("(")[0];
        const stacks = tree.map((row) =>
          pathOf(row)
            .flatMap((frame, depth) => [
              ...(depth ? [`${frame.file.split("/").at(-1)}:${frame.line}`] : []),
              short(frame),
            ])
            .join(" "),
        );
        let deepest = 0;
        for (let lane = 0; lane < 32; lane += 3) {
          const text = await h.hover(page, 0.03 + lane / 400, (lane + 0.5) / 32);
          assert.match(
            text,
            new RegExp(
              `^Thread ${(thread & ~31) + lane} of block ${block} .*lane ${lane}, SM ${sm}`,
            ),
          );
          const cells = await page.locator(".call-stack td:not(:last-child)").allInnerTexts();
          assert.ok(stacks.includes(cells.slice(0, -1).join(" ")), cells.join(" "));
          deepest = Math.max(deepest, cells.length / 2);
        }
        assert.ok(deepest > 1);
        await h.press(page, "j");
        await page
          .getByText(`Thread ${Number(thread) + 1} of block ${block}`)
          .first()
          .waitFor();
      });

      test("a search finds a function at any depth, and a click highlights it", async () => {
        await open(`${site.url}#page=threads&depth=0`);
        await h.press(page, "/");
        await page.keyboard.type("COLLIDE");
        await h.settled(page);
        const name = tree.find((row) => row.function.includes("collide")).function;
        const inside = tree.filter((row) => pathOf(row).some((frame) => frame.function === name));
        const expected = h.sum(inside.map((row) => row.active_ns));
        assert.equal((await h.legend(page))[name], expected);
        await page.locator(".legend li button").click();
        await page.getByRole("searchbox").fill("");
        await h.settled(page);
        const legend = await h.legend(page);
        assert.equal(legend[name], expected);
        assert.equal(legend.other, h.sum(tree.map((row) => row.active_ns)) - expected);
      });

      for (const colorScheme of ["light", "dark"]) {
        test(`one slow thread among 100,000 is visible unzoomed, in the ${colorScheme} theme`, async (context) => {
          const slow = await start([h.madeProfile("straggler")]);
          context.after(() => slow.stop());
          await open(`${slow.url}#page=threads`, { colorScheme });
          assert.match(await page.locator("[role=status]").innerText(), /^100,000 threads/);
          const column = await canvasColumn(page, 0.6);
          const rows = Array.from({ length: column.length / 4 }, (_, y) =>
            column.slice(y * 4, y * 4 + 3),
          );
          const standing = rows.flatMap((rgb, y) =>
            Math.hypot(...rgb.map((level, at) => level - rows[0][at])) > 80 ? [y] : [],
          );
          assert.equal(standing.length, 1);
          assert.ok(Math.abs(standing[0] - 0.61803 * rows.length) <= 1);
          const text = await h.hover(page, 0.6, (standing[0] + 0.5) / rows.length);
          assert.match(text, /Thread 43 of block 386 .*running.*slow_case.*99 µs/s);
        });
      }
    });
  }

  test("a saved page draws what the server draws", async () => {
    const columns = [];
    for (const start of Object.values(h.WAYS)) {
      const site = await start([h.EXAMPLE, "--order", "duration", "--depth", "0"]);
      await open(site.url);
      columns.push([...(await canvasColumn(page, 0.1)), ...(await canvasColumn(page, 0.4))]);
      await closePage();
      await site.stop();
    }
    const differing = columns[0].filter((level, at) => Math.abs(level - columns[1][at]) > 3);
    assert.ok(differing.length < columns[0].length / 200, `${differing.length} differ`);
  });

  test("a saved page of a large launch sums its calls, says so, and keeps the totals", async () => {
    const profile = h.madeProfile("large");
    const site = h.savedPage([profile, "--depth", "2"]);
    assert.ok(statSync(site.path).size < 16 << 20);
    await open(site.url);
    await page.getByText("calls are summed over stretches").waitFor();
    const rows = h.reportOf(profile).tables.tree;
    const { waiting, finished, ...running } = await h.legend(page);
    assert.deepEqual(running, runningAt(2, rows));
    assert.ok(waiting > 0 && finished > 0);
    assert.match(await h.hover(page, 0.05, 0.5), /^Thread \d+ of block/);
    await closePage();
  });
});
