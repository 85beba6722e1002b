import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as h from "./harness.js";
import { follow, visits } from "./visits.js";

const BOTTLENECKS = h.recording("bottlenecks");
const EXPLAINED = join(h.ROOT, "tests/python/recordings/explained.wgp");

describe("the keyboard and the view's state", h.IN_BROWSER, () => {
  const visit = visits();

  test("Esc and ? close the help on every page, and do nothing else", async () => {
    const page = await visit(h.EXAMPLE, "page=threads&thread=100");
    for (const number of "12345") {
      for (const key of ["Escape", "?"]) {
        await h.press(page, number, "?");
        assert.ok(await page.getByRole("dialog").isVisible());
        await h.press(page, key);
        assert.ok(!(await page.getByRole("dialog").isVisible()), `${key} on page ${number}`);
      }
    }
    await h.press(page, "2");
    assert.equal(await page.locator(".selected-row").count(), 1);
  });

  test("the list of launches keeps the focus", async () => {
    const page = await visit(h.madeProfile("small"), "page=threads");
    await page.getByLabel("Launch", { exact: true }).focus();
    await h.press(page, "ArrowDown", "ArrowDown");
    assert.match(await page.locator("[role=status]").innerText(), /^32 threads over 1 µs/);
  });

  test("Back leaves the theme as it is", async () => {
    const page = await visit(h.EXAMPLE, "page=launches");
    await h.press(page, "5", "t");
    await page.goBack();
    await page.getByLabel("Launches", { exact: true }).waitFor();
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  });

  test("a reload keeps what was unfolded", async () => {
    const page = await visit(h.EXAMPLE, "page=tree&table=bottom-up");
    const folded = await h.gridRows(page, "Calls");
    const address = page.url();
    await h.click(page.locator("[aria-expanded] .fold").first());
    const unfolded = await h.gridRows(page, "Calls");
    assert.ok(unfolded.length > folded.length);
    await page.waitForFunction((old) => globalThis.location.href !== old, address);
    await page.reload();
    await h.settled(page);
    assert.deepEqual(await h.gridRows(page, "Calls"), unfolded);
  });

  test("each table has its own order", async () => {
    const profile = h.together("sorted", BOTTLENECKS, h.madeProfile("small"));
    const page = await visit(profile);
    const sortBy = (table, name) =>
      h.click(page.getByLabel(table, { exact: true }).getByRole("button", { name, exact: true }));
    const verdicts = await h.gridRows(page, "Verdicts");
    await sortBy("Kernels", "Kernel");
    assert.deepEqual(await h.gridRows(page, "Verdicts"), verdicts);
    await sortBy("Verdicts", "DRAM");
    assert.deepEqual(
      (await h.gridRows(page, "Kernels")).map((row) => row.kernel),
      ["other", "plain", "twice"],
    );
  });

  test("another kernel is shown from the top", async () => {
    const page = await visit(BOTTLENECKS, "page=counters");
    await page.locator(".diagnosis").evaluate((box) => (box.scrollTop = 500));
    await h.click(page.getByLabel("Kernels", { exact: true }).locator("tbody tr").nth(3));
    assert.equal(await page.locator(".diagnosis").evaluate((box) => box.scrollTop), 0);
  });

  test("no page shows backticks", async () => {
    const page = await visit(EXPLAINED);
    assert.match(await page.locator("main").innerText(), /record --samples adds/);
    for (const name of await page.locator("nav a").allInnerTexts()) {
      await follow(page, new RegExp(`^${name}$`));
      const titles = await page
        .locator("[title]")
        .evaluateAll((all) => all.map((one) => one.title));
      assert.doesNotMatch([await page.locator("main").innerText(), ...titles].join(), /`/, name);
    }
  });

  test("kernels' and functions' names are whole at 1280 by 720", async () => {
    for (const [profile, state, column] of [
      [BOTTLENECKS, "page=source", "function"],
      [EXPLAINED, "page=counters", "kernel"],
    ]) {
      const cells = (await visit(profile, state)).locator(`td[data-column=${column}]`);
      const cut = await cells.evaluateAll((all) =>
        all.map((cell) => cell.scrollWidth > cell.clientWidth),
      );
      assert.deepEqual(new Set(cut), new Set([false]), state);
    }
  });
});
