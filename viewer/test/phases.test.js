import assert from "node:assert/strict";
import { suite, test } from "node:test";
import * as h from "./harness.js";
import { follow, stateOf, visits } from "./visits.js";

suite("the phases of a kernel", h.IN_BROWSER, () => {
  const visit = visits();

  for (const [way, start] of Object.entries(h.WAYS)) {
    test(`are the evidence of their advice, and agree with the report, ${way}`, async () => {
      const profile = h.madeProfile("starved");
      const page = await visit(profile, "", start);
      await follow(page, "See the phases");
      const expected = h.reportOf(profile).tables.phases.filter((row) => row.role === "multiplies");
      const shown = await h.gridRows(page, "Phases of multiplies");
      assert.deepEqual(
        shown.map((row) => [row.phase, row.share]),
        expected.sort((one, other) => other.share - one.share).map((row) => [row.phase, row.share]),
      );
      assert.deepEqual([shown[0].phase, shown[0].ended_by], ["loop 1 / wait for data", "loads"]);
      assert.match(await page.locator("main").innerText(), /A warp runs 20 iterations of loop 2/);
      await follow(page, "See the threads");
      assert.equal((await stateOf(page)).page, "threads");
      assert.match(await page.locator("main").innerText(), /wait for data/);
    });
  }
});
