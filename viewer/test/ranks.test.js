import assert from "node:assert/strict";
import { after, before, suite, test } from "node:test";
import * as h from "./harness.js";

suite("the ranks of a job", h.IN_BROWSER, () => {
  let browser;
  before(async () => (browser = await h.startBrowser()));
  after(() => browser.close());

  async function open(context, start, args, state = "page=ranks") {
    const source = await start(args);
    context.after(() => source.stop());
    return h.openPage(browser, `${source.url}#${state}`);
  }

  async function clickRow(page, row, rows) {
    const box = await page.locator(".ranks-plot").boundingBox();
    await page.mouse.click(box.x + box.width / 2, box.y + ((row + 0.5) / rows) * box.height);
  }

  for (const [way, start] of Object.entries(h.WAYS)) {
    test(`are those of the report, and a click leads to one's timeline, ${way}`, async (context) => {
      const profile = h.recording("transport-ranks");
      const processes = h.reportOf(profile).tables.processes;
      const page = await open(context, start, [profile]);
      assert.deepEqual(
        (await h.gridRows(page, "Ranks")).map((row) => [row.rank, row.computing_ns]),
        processes.map((row) => [row.rank, row.kernel_ns]).sort((one, other) => other[1] - one[1]),
      );
      await clickRow(page, 2, 4);
      await h.settled(page);
      assert.equal(await page.getByLabel("Process").inputValue(), String(processes[2].process));
      assert.deepEqual(page.problems, []);
    });
  }

  test("have a time axis under them, and their collectives", async (context) => {
    const profile = `${h.ROOT}/tests/collect/mpi/late-rank.wgp`;
    const page = await open(context, h.serve, [profile]);
    const [plot, axis] = await Promise.all(
      [".ranks-plot", ".time-axis"].map((part) => page.locator(part).boundingBox()),
    );
    assert.deepEqual([axis.x, axis.width], [plot.x, plot.width]);
    assert.ok(axis.height >= 20);
    const [first] = await h.gridRows(page, "Collectives");
    assert.deepEqual([first.name, first.awaited_rank], ["MPI_Allreduce", 1]);
  });

  test("have no page if only one is chosen", async (context) => {
    const page = await open(context, h.serve, [h.recording("transport-ranks"), "--rank=1"], "");
    assert.equal(await page.getByRole("link", { name: "Ranks" }).count(), 0);
    assert.match(await page.locator("main").innerText(), /match --rank 1 /);
  });

  test("of a large job are opened one at a time", async (context) => {
    const job = h.largeJob(56);
    const page = await open(context, h.serve, [job]);
    assert.equal(await page.getByRole("link", { name: "Timeline" }).count(), 0);
    assert.equal((await h.gridRows(page, "Ranks")).length, 56);
    await clickRow(page, 37, 56);
    await page.waitForURL(/rank\/37\/#.*page=timeline/);
    await page.locator(".tracks").waitFor();
    await h.click(page.getByRole("link", { name: "Overview" }));
    assert.match(await page.locator("main").innerText(), /match --rank 37 /);
    assert.deepEqual(page.problems, []);

    const saved = await open(context, h.savedPage, [job]);
    await clickRow(saved, 37, 56);
    assert.match(await saved.getByRole("alert").innerText(), /--rank 37/);
    assert.throws(() => h.warpglass("view", job, "-o", `${h.scratch}/job.png`), /too large a job/);
  });
});
