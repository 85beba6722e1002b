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
      assert.match(await page.locator("main").innerText(), /wait for data\s+40.0%/);
    });

    test(`give the thread view its roles, and an arrow to each wait's end, ${way}`, async () => {
      const profile = h.madeProfile("starved");
      const roles = (page) => page.locator(".role-marks .role").allInnerTexts();
      const page = await visit(profile, "page=threads&count=96&start=200&end=1000", start);
      assert.deepEqual(await roles(page), ["Block 0: multiplies", "Block 0: loads"]);
      const { y: top, width, height } = await page.locator(".surface").boundingBox();
      const label = await page.getByText("Block 0: loads").boundingBox();
      assert.equal(Math.round((3 * (label.y - top)) / height), 2);
      const arrows = await page
        .locator(".role-marks line")
        .evaluateAll((all) =>
          all.map(({ x1, y1, x2, y2 }) => [x1, y1, x2, y2].map((at) => at.baseVal.value)),
        );
      const place = (x, y) => [Math.round(200 + (800 * x) / width), Math.floor((3 * y) / height)];
      assert.deepEqual(
        arrows.map(([x1, y1, x2, y2]) => `${place(x1, y1)} to ${place(x2, y2)}`).sort(),
        ["1000,1 to 1100,2", "300,2 to 600,0", "300,2 to 600,1"],
      );
      await h.click(page.getByRole("button", { name: "Role" }));
      assert.deepEqual(await roles(page), ["loads", "multiplies"]);
    });
  }
});
