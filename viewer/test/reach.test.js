import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as h from "./harness.js";
import { follow, stateOf, visits } from "./visits.js";

const BOTTLENECKS = h.recording("bottlenecks");
const WITH_CPU = h.recording("timeline-cpu");
const python = (name) => join(h.ROOT, `tests/python/recordings/${name}.wgp`);
const status = (page) => page.locator("[role=status]").innerText();

describe("each answer can be reached", h.IN_BROWSER, () => {
  const visit = visits();

  test("a renamed kernel is compared with its old self", async () => {
    const page = await visit([h.recording("transport-balanced"), "--baseline", h.EXAMPLE]);
    const [row, ...others] = await h.gridRows(page, "Kernels");
    assert.deepEqual([Math.round(row.change), others], [-33, []]);
    assert.match(
      await page.getByLabel("Kernels").innerText(),
      /track_particles → \S*track_balanced/,
    );
    const collide = (await h.gridRows(page, "Calls")).filter((call) =>
      call.function.includes("collide"),
    );
    assert.deepEqual(
      collide.map((call) => [call.old_calls, call.new_calls]),
      [[99_600, 99_600]],
      "though its caller was renamed too",
    );
  });

  test("the counters that moved most lead, in words", async () => {
    const page = await visit([BOTTLENECKS, "--baseline", BOTTLENECKS]);
    const [before, after] = ["scale_by_columns", "scale_by_rows"];
    await page.getByLabel("Old kernel").selectOption({ label: before });
    await page.getByLabel("New kernel").selectOption({ label: after });
    await h.settled(page);
    const rows = (await h.gridRows(page, "Counters")).slice(0, 6);
    // Shares move by points, and counts by percent of the larger value.
    const moves = rows.map(
      ({ metric, old_value: a, new_value: b }) =>
        Math.abs(b - a) * (metric.includes("pct") ? 1 : 100 / Math.max(a, b)),
    );
    assert.deepEqual(
      moves,
      moves.toSorted((a, b) => b - a),
    );
    assert.ok(moves[0] > 50, `${moves}`);
    const labels = await page.locator("td[data-column=metric]").allInnerTexts();
    assert.deepEqual(
      labels.filter((label) => /[_.]/.test(label)),
      [],
    );
    const text = h.warpglass(
      "diff",
      BOTTLENECKS,
      BOTTLENECKS,
      "--kernel",
      before,
      "--new-kernel",
      after,
    );
    assert.ok(/counter\n(.*)/.exec(text)[1].endsWith(labels[0]), text);
  });

  for (const [way, start] of Object.entries(h.WAYS)) {
    test(`the user pairs a kernel that is gone with a new one, ${way}`, async () => {
      const page = await visit(
        [h.madeProfile("straggler"), "--baseline", h.madeProfile("small")],
        "",
        start,
      );
      await page.getByLabel("Old kernel").selectOption({ label: "plain" });
      await h.settled(page);
      const [row] = await h.gridRows(page, "Chosen pair");
      assert.deepEqual([row.kernel, row.old_time, row.new_time], ["search", 5000, 100_000]);
      assert.equal((await h.gridRows(page, "Calls")).length, 3);
    });

    test(`the slowest thread is one click away, with its own totals, ${way}`, async () => {
      const page = await visit(h.madeProfile("straggler"), "page=threads", start);
      await h.click(page.getByRole("button", { name: "Slowest thread" }));
      await page.getByText("Thread 43 of block 386").waitFor();
      await h.settled(page);
      assert.match(await status(page), /^32 threads/);
      assert.deepEqual((await h.gridRows(page, "Thread totals")).map(Object.values), [
        ["slow_case", 99_000, 1],
        ["quick_case", 900, 1],
        ["search", 100, 0],
      ]);
    });

    test(`an idle gap is marked, and leads to what the host did in it, ${way}`, async () => {
      const { start_ns, end_ns } = h
        .reportOf(WITH_CPU)
        .advice.find(({ kind }) => kind === "idle_gaps");
      const page = await visit(
        WITH_CPU,
        `page=timeline&from=${start_ns - 1e6}&to=${end_ns + 1e6}`,
        start,
      );
      const marks = page.getByRole("img", { name: "Idle gaps of GPU 0" });
      const middle = await marks.evaluate((canvas) => [
        ...canvas.getContext("2d").getImageData(canvas.width / 2, 5, 1, 1).data,
      ]);
      assert.deepEqual(middle, [0xb3, 0x26, 0x1e, 255]);
      await h.click(marks);
      assert.match(await page.locator(".details h2").innerText(), /waits for the host/);
      await follow(page, "See what the host did");
      const main = (await h.gridRows(page, "Host calls")).find(
        (row) => row.function === "main thread",
      );
      const share = (main.cpu_ns + main.blocked_ns) / (end_ns - start_ns);
      assert.ok(share > 0.9 && share < 1.2, `${share}`);
      assert.match(await page.locator(".flame").innerText(), /leave_gpu_idle.*nanosleep/s);
      await page.getByLabel("Idle gap").selectOption("");
      await h.settled(page);
      assert.ok((await h.gridRows(page, "Host calls"))[0].cpu_ns > 3 * (end_ns - start_ns));
    });
  }

  test("a thread's lines add up to its calls, and zooming keeps it in view", async () => {
    const page = await visit(h.EXAMPLE, "page=threads&thread=100&sum=lines");
    for (let step = 0; step < 9; step++) {
      await h.press(page, "+");
      assert.equal(await page.locator(".selected-row").count(), 1, `step ${step}`);
    }
    const [, calls] = /(\d+) calls/.exec(
      await page.getByLabel("Selected thread", { exact: true }).innerText(),
    );
    const rows = await h.gridRows(page, "Thread totals");
    assert.equal(h.sum(rows.map((row) => row.calls)), Number(calls));
    await h.click(page.getByLabel("Thread totals").locator("tbody tr").first());
    assert.equal(
      await page.locator(".code [aria-current] .number").innerText(),
      rows[0].name.split(":").at(-1),
    );
  });

  test("a gap that the recording caused is not blamed on the host", async () => {
    const page = await visit(python("explained"), "page=timeline&from=10430000000&to=10840000000");
    await h.click(page.getByRole("img", { name: "Idle gaps of GPU 0" }));
    assert.match(await page.locator(".details h2").innerText(), /held up by the recording/);
  });

  test("the timeline opens on the GPU's work, with the sensors last", async () => {
    const page = await visit(python("explained"), "page=timeline");
    const covered = await page.getByRole("img", { name: /Stream 7/ }).evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 20, canvas.width, 1);
      return data.filter((level, at) => at % 4 === 3 && level > 0).length / canvas.width;
    });
    assert.ok(covered > 0.8, `${covered}`);
    const names = async () =>
      (await page.locator(".tracks .scroller").innerText()).match(/CUDA calls|Power/g);
    assert.equal((await names())[0], "CUDA calls");
    await page.locator(".tracks .scroller").evaluate((box) => (box.scrollTop = box.scrollHeight));
    await h.settled(page);
    assert.equal((await names()).at(-1), "Power");
    await h.click(page.getByRole("button", { name: "Whole run" }));
    assert.equal(await status(page), "12.2 s of 12.2 s");
  });

  test("a saved page keeps a summed picture of over a million threads", async () => {
    const page = await visit(h.madeProfile("wide"), "", h.savedPage);
    await h.click(page.locator("a.panel"));
    assert.match(await status(page), /^1,048,576 threads/);
    const half = 2 ** 19 * 800;
    assert.deepEqual(await h.legend(page), {
      first_half: half,
      second_half: half,
      wide: half / 2,
      waiting: 0,
      finished: 0,
    });
    const [upper, lower] = await page
      .getByLabel("Threads over time")
      .evaluate((canvas) =>
        [0.25, 0.75].map((y) =>
          String(
            canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height * y, 1, 1).data,
          ),
        ),
      );
    assert.notEqual(upper, lower);
  });

  test("Tables finds a number as it is shown, and ids have no separators", async () => {
    const page = await visit(WITH_CPU, "page=tables&table=processes");
    const [row] = await h.gridRows(page, "processes");
    assert.equal(await page.locator("td[data-column=pid]").innerText(), String(row.pid));
    await h.searchFor(page, await page.locator("td[data-column=kernel_ns]").innerText());
    assert.deepEqual(await h.gridRows(page, "processes"), [row]);
  });

  test("Source finds source text, stalls and offsets", async () => {
    const page = await visit(BOTTLENECKS, "page=source");
    const found = async (words) => {
      await h.searchFor(page, words);
      return h.gridRows(page, "Instructions");
    };
    assert.deepEqual(
      (await found("0eb0")).map((row) => row.offset),
      [0xeb0],
    );
    assert.deepEqual(
      new Set((await found("long scoreboard")).map((row) => row.sass_stalls)),
      new Set(["long_scoreboard"]),
    );
    assert.ok((await found("sum += x[i]")).length > 0);
    assert.match(await page.locator(".code [aria-current] .found").innerText(), /sum \+= x\[i\]/);
  });

  test("a search of a call tree keeps the callees of what it finds", async () => {
    const { host_tree } = h.reportOf(WITH_CPU).tables;
    const main = host_tree.find((row) => row.function === "main");
    const rows = await h.gridRows(await visit(WITH_CPU, "page=host&search=main"), "Host calls");
    for (const callee of host_tree.filter((row) => row.parent === main.node))
      assert.ok(
        rows.some((row) => row.function === callee.function),
        callee.function,
      );
  });

  test("a measured gain leads to its trials", async () => {
    const profile = join(h.ROOT, "tests/rules/fixtures/explained-reuse.wgp");
    const { gain } = h.reportOf(profile).advice.find(({ kind }) => kind === "reuse");
    const page = await visit(profile);
    await follow(page, "See the trials");
    assert.ok(
      (await h.gridRows(page, "Trials")).some((row) => Math.abs(row.speed_up - gain) < 0.01),
    );
    const box = await page.getByRole("region", { name: "Trials" }).boundingBox();
    assert.ok(box.y >= 0 && box.y + box.height <= 721);
  });

  test("a model's finding leads to its line, operators and kernel, and the peak to its lines", async () => {
    const { advice, tables } = h.reportOf(python("explained"));
    const page = await visit(python("explained"));
    await follow(page, "See the line and its operators");
    assert.match(
      await page.getByLabel("Lines", { exact: true }).locator("[aria-selected=true]").innerText(),
      new RegExp(`:${advice[0].line}\\s`),
    );
    assert.equal((await h.gridRows(page, "Operators of the line"))[0].operator, "aten::mm");
    await h.click(page.getByLabel("This kernel").getByText("Counters"));
    assert.equal(await page.locator("h1").getAttribute("title"), tables.operators[0].kernel);
    await follow(page, "Overview");
    await follow(page, "See what holds it");
    assert.equal(
      (await h.gridRows(page, "Memory at the peak"))[0].size,
      tables.memory_lines[0].bytes,
    );
    await follow(page, "Overview");
    await follow(page, "See the peak on the timeline");
    const { from, to } = await stateOf(page);
    assert.ok(tables.memory_peaks.some(({ time_ns }) => from < time_ns && time_ns < to));
  });

  test("each piece of advice has a link to its evidence", async () => {
    for (const profile of [WITH_CPU, python("none"), join(h.ROOT, "tests/output/limiter.wgp")]) {
      const page = await visit(profile);
      assert.ok((await page.locator(".finding").count()) > 0);
      assert.deepEqual(await page.locator(".finding:not(:has(a)) h2").allInnerTexts(), []);
    }
  });
});
