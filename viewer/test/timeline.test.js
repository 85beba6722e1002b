import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import * as h from "./harness.js";

const TIMELINE = h.recording("timeline");
const { advice, tables } = h.reportOf(TIMELINE);
const longest = (launches) => launches.reduce((a, b) => (b.duration_ns > a.duration_ns ? b : a));

/** The launches of the timeline, from the export. Their kernels' names are left out. */
function launchesOf(profile) {
  const csv = h.warpglass("export", profile, "--format", "csv", "--table", "launches");
  const [names, ...rows] = csv
    .trim()
    .split(/\r?\n/)
    .map((line) => line.replace(/"[^"]*"/g, "").split(","));
  return rows
    .map((cells) => Object.fromEntries(names.map((name, at) => [name, +cells[at] || cells[at]])))
    .filter(({ source }) => source === "timeline");
}

function middleOf({ start_ns, duration_ns }) {
  return `page=timeline&from=${start_ns - duration_ns}&to=${start_ns + 2 * duration_ns}`;
}

const streamOf = (page, { stream }) =>
  page.getByRole("img", { name: new RegExp(`Stream ${stream}\\b`) }).first();

async function selectedFacts(page) {
  const pairs = await page
    .locator(".details dl > div")
    .evaluateAll((facts) => facts.map((fact) => [...fact.children].map((part) => part.innerText)));
  return Object.fromEntries(pairs);
}

for (const [way, start] of Object.entries(h.WAYS)) {
  describe(`the timeline ${way}`, h.IN_BROWSER, () => {
    let browser, site, page;
    before(
      async () => ([browser, site] = await Promise.all([h.startBrowser(), start([TIMELINE])])),
    );
    after(() => Promise.all([browser.close(), site.stop()]));
    afterEach(async () => {
      assert.deepEqual(page.problems, []);
      await page.close();
    });
    const shown = async () => (await page.locator("[role=status]").innerText()).split(" of ");

    test("a kernel is drawn where the export has it, and leads to its call", async () => {
      const launch = longest(launchesOf(TIMELINE));
      page = await h.openPage(browser, `${site.url}#${middleOf(launch)}`);
      const opaque = await streamOf(page, launch).evaluate((canvas) =>
        [0.34, 0.66].map(
          (x) => canvas.getContext("2d").getImageData(x * canvas.width, 5, 1, 1).data[3],
        ),
      );
      assert.deepEqual(opaque, [255, 255]);
      await h.click(streamOf(page, launch));
      const facts = await selectedFacts(page);
      assert.deepEqual([facts.grid, facts.correlation], [launch.grid, `${launch.correlation}`]);
      const mark = await page.locator(".overlay rect").first().getAttribute("x");
      assert.ok(Math.abs(parseFloat(mark) - 100 / 3) < 0.01, mark);
      assert.match(await page.getByLabel("This kernel").innerText(), /--timeline --calls/);
      await h.click(page.getByLabel("Linked").getByRole("link"));
      assert.match(await page.locator(".details h2").innerText(), /^cuda.*Launch/);
      assert.equal((await selectedFacts(page)).correlation, `${launch.correlation}`);
    });

    test("a finding leads to its moment, and the totals are the report's", async () => {
      page = await h.openPage(browser, site.url);
      assert.deepEqual(
        (await h.gridRows(page, "Totals")).map(({ name, total, times }) => [name, total, times]),
        tables.kernel_times.map(({ kernel, total_ns, launches }) => [kernel, total_ns, launches]),
      );
      await h.click(page.getByText("See it on the timeline").first());
      const view = new Map(new globalThis.URLSearchParams(page.url().split("#")[1]));
      const { start_ns, end_ns } = advice.find((change) => change.start_ns !== null);
      assert.ok(view.get("from") < start_ns && view.get("to") > end_ns);
      assert.ok(view.get("to") - view.get("from") < 2 * (end_ns - start_ns));

      await h.press(page, "0");
      const [part, whole] = await shown();
      assert.equal(part, whole);
      const box = await page.locator(".overlay").boundingBox();
      await page.mouse.move(box.x + box.width * 0.25, box.y + 40);
      await page.mouse.down();
      await page.mouse.move(box.x + box.width * 0.75, box.y + 40, { steps: 2 });
      await page.mouse.up();
      await h.settled(page);
      const share = parseFloat((await shown())[0]) / parseFloat(whole);
      assert.ok(
        [0.5, 500].some((half) => Math.abs(share / half - 1) < 0.02),
        `${share}`,
      );
    });

    test("a click on a rank's kernel leads to its threads", async (context) => {
      const profile = h.together("both", h.recording("transport-ranks"), h.EXAMPLE);
      const both = await start([profile]);
      context.after(() => both.stop());
      const launch = longest(launchesOf(profile));
      page = await h.openPage(browser, `${both.url}#${middleOf(launch)}&process=${launch.process}`);
      assert.equal(await page.getByLabel("Process").locator("option").count(), 1 + 4);
      await h.click(streamOf(page, launch));
      await h.click(page.getByLabel("This kernel").getByText("Threads"));
      assert.match(await page.locator("[role=status]").innerText(), /^32,768 threads/);
    });
  });
}
