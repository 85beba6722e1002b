import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import * as h from "./harness.js";

const PROFILE = join(h.ROOT, "examples/recordings/bottlenecks.wgp");
const BASELINE = join(h.ROOT, "tests/rules/fixtures/one-pass.wgp");
const { advice, tables } = h.reportOf(PROFILE);
const verdictOf = (name) => tables.verdicts.find(({ kernel }) => kernel.includes(`${name}(`));
const plain = (text) => text.replaceAll("`", "");

describe("the pages of counters and samples", h.IN_BROWSER, () => {
  let browser, page;
  before(async () => (browser = await h.startBrowser()));
  after(() => browser.close());
  const open = async (url) => (page = await h.openPage(browser, url));
  const closePage = async () => {
    assert.deepEqual(page.problems, []);
    await page.close();
  };
  const region = (name) => page.getByRole("region", { name, exact: true });

  for (const [way, start] of Object.entries(h.WAYS)) {
    describe(way, () => {
      let site, url;
      before(async () => {
        site = await start([PROFILE, "--baseline", BASELINE]);
        [url] = site.url.split("#");
      });
      after(() => site.stop());
      afterEach(closePage);

      test("the first page has the report's advice in its order, and leads to the rest", async () => {
        await open(`${url}#page=overview`);
        assert.deepEqual(
          await region("Advice").locator(".finding p").allInnerTexts(),
          advice.slice(0, 8).map(({ text }) => plain(text)),
        );
        await page.getByText(`See ${advice.length - 8} lesser changes`).click();
        await h.settled(page);
        const [first] = await h.gridRows(page, "advice");
        assert.deepEqual(first, advice[0]);
      });

      test("the first page has every verdict, and each leads to the report's cures and sections", async () => {
        await open(`${url}#page=overview`);
        const parts = (row) => [
          row.kernel,
          row.verdict,
          row.dram_pct,
          row.sm_pct,
          row.occupancy_pct,
        ];
        assert.deepEqual(
          (await h.gridRows(page, "Verdicts")).map(parts),
          tables.verdicts.map(parts),
        );
        const { id, text } = verdictOf("product_on_fma_pipe");
        await page.locator("td", { hasText: "product_on_fma_pipe" }).click();
        await h.settled(page);
        assert.ok((await region("Verdict").innerText()).includes(plain(text)));
        const own = (table) => tables[table].filter((row) => row.id === id);
        assert.deepEqual(
          await page.locator(".finding p").allInnerTexts(),
          own("cures").flatMap((cure) => [cure.evidence, cure.advice].map(plain)),
        );
        assert.deepEqual(
          await page.locator(".reading > :last-child").allInnerTexts(),
          own("sections").map((row) => row.text),
        );
        assert.equal(await region("Roofline").locator(".achieved").count(), 1);
        assert.ok(
          (await region("Roofline").innerText()).includes(
            `${own("roofline")
              .find((row) => row.roof === "FP32")
              .headroom.toFixed(1)}×`,
          ),
        );
        assert.equal(await region("Occupancy curves").locator("circle").count(), 3);
      });

      test("the what-if sliders start at the kernel's own verdict and cure", async () => {
        const { id, verdict, first_cure, dram_pct } = verdictOf("walk_register_starved");
        await open(`${url}#page=counters&id=${id}`);
        const panel = region("What if");
        assert.match(
          await panel.innerText(),
          new RegExp(
            `${Math.floor(dram_pct * 10) / 10}%.*${verdict}.*First cure: ${first_cure.replace("_", " ")}`,
            "s",
          ),
        );
        const verdictAfter = async (slider, key) => {
          await panel.getByLabel(slider).press(key);
          await h.settled(page);
          return panel.locator(".verdict").innerText();
        };
        assert.equal(await verdictAfter("DRAM", "End"), "memory-bound");
        assert.equal(await verdictAfter("SM", "End"), "balanced");
        assert.equal(await verdictAfter("DRAM", "Home"), "compute-bound");
        assert.equal(await verdictAfter("SM", "Home"), "latency-bound");
      });

      test("the scheduler model gives the known figures for 8 and 4 cycles", async () => {
        await open(`${url}#page=counters&warps=1&latency=8&interval=4`);
        assert.match(
          await region("Scheduler model").innerText(),
          /0.875 stalled, 0.125 eligible, 0.125 issued/,
        );
        await page.getByLabel("Warps", { exact: true }).fill("12");
        await h.settled(page);
        assert.match(
          await region("Scheduler model").innerText(),
          /9.25 stalled, 2.75 eligible, 0.25 issued/,
        );
      });

      test("a cure leads to its line, beside that line's SASS, and the sums agree", async () => {
        const { id, kernel } = verdictOf("scale_by_columns");
        const { line } = tables.cures.find((cure) => cure.id === id);
        await open(`${url}#page=counters&id=${id}`);
        await page.locator(".finding a").first().click();
        await h.settled(page);
        assert.equal(await page.locator(".code [aria-current] .number").innerText(), String(line));
        assert.match(
          (await page.locator(".sass [aria-selected=true]").allInnerTexts()).join(),
          /LDG|STG/,
        );
        const { samples, executed } = tables.source_kernels.find((row) => row.kernel === kernel);
        const totals = async (label, prefix) => {
          const rows = await h.gridRows(page, label);
          return ["samples", "executed"].map((column) =>
            h.sum(rows.map((row) => row[prefix + column])),
          );
        };
        assert.deepEqual(await totals("Instructions", "sass_"), [samples, executed]);
        for (const name of ["Line", "Function", "File"]) {
          await page.getByRole("group", { name: "Sum by" }).getByText(name).click();
          await h.settled(page);
          assert.deepEqual(await totals("Sums", ""), [samples, executed]);
        }
      });

      test("the changes are those of diff", async () => {
        const diff = JSON.parse(h.warpglass("diff", BASELINE, PROFILE, "--json")).tables;
        await open(site.url);
        assert.deepEqual(
          (await h.gridRows(page, "Kernels")).map((row) => [
            row.kernel,
            row.old_time,
            row.new_time,
            row.change,
          ]),
          diff.diff_kernels.map((row) => [
            row.kernel,
            row.old_mean_ns,
            row.new_mean_ns,
            row.change_pct,
          ]),
        );
        assert.ok(diff.diff_totals.length > 0);
        assert.deepEqual(
          (await h.gridRows(page, "Totals")).map((row) => [
            row.old_total,
            row.new_total,
            row.noise,
          ]),
          diff.diff_totals.map((row) => [row.old_ns, row.new_ns, row.noise_pct]),
        );
        const metrics = diff.diff_metrics.filter(
          (row) => row.kernel === diff.diff_kernels[0].kernel,
        );
        assert.deepEqual(
          (await h.gridRows(page, "Counters")).map((row) => row.metric).sort(),
          metrics.map((row) => row.metric).sort(),
        );
      });
    });
  }

  test("call trees are compared too", async () => {
    await open(h.savedPage([h.EXAMPLE, "--baseline", h.EXAMPLE]).url);
    const [root] = h.reportOf(h.EXAMPLE).tables.tree;
    const [row] = await h.gridRows(page, "Calls");
    assert.deepEqual(
      [row.function, row.old_warp_time, row.new_calls, row.call_change],
      [root.function, root.inclusive_warp_ns, root.calls, 0],
    );
    await closePage();
  });

  test("Nsight Compute's CSV opens on every page", async () => {
    await open(h.savedPage([join(h.ROOT, "tests/rules/fixtures/ncu-details.csv")]).url);
    const verdicts = (await h.gridRows(page, "Verdicts")).map((row) => row.verdict);
    assert.deepEqual(verdicts.sort(), ["compute-bound", "latency-bound", "memory-bound"]);
    for (const key of "234") {
      await h.press(page, key);
      assert.equal(await page.getByRole("alert").count(), 0);
    }
    await closePage();
  });
});
