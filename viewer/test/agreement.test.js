import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as h from "./harness.js";
import { follow, stateOf, visits } from "./visits.js";

const BOTTLENECKS = h.recording("bottlenecks");
const python = (name) => join(h.ROOT, `tests/python/recordings/${name}.wgp`);
const { tables } = h.reportOf(BOTTLENECKS);

describe("the pages agree with the report and with themselves", h.IN_BROWSER, () => {
  const visit = visits();

  test("what-if starts from each kernel's own answer, and a slider changes only its part", async () => {
    // tests/rules checks every kernel. These are the causes that no slider stands for.
    const kernels = new Map(
      tables.verdicts
        .filter(({ cause }) => /^(l1|l2|shared|short_kernel)$/.test(cause))
        .map((row) => [row.cause, row]),
    );
    assert.ok(kernels.size >= 3);
    for (const { id, verdict, first_cure } of kernels.values()) {
      const page = await visit(BOTTLENECKS, `page=counters&id=${id}`);
      const panel = page.getByRole("region", { name: "What if" });
      const cure = first_cure ? `First cure: ${first_cure.replaceAll("_", " ")}` : "No cure";
      assert.match(await panel.innerText(), new RegExp(`${verdict}.*${cure}`, "s"));
      await panel.getByLabel("Occupancy").press("ArrowLeft");
      await panel.getByLabel("DRAM").press("ArrowLeft");
      await panel.getByText("Back to this kernel's values").waitFor();
      assert.equal(await panel.locator(".verdict").innerText(), verdict);
    }
  });

  test("what-if takes no figure that was not measured for zero", async () => {
    const page = await visit(join(h.ROOT, "tests/profile/triton-samples.wgp"), "page=counters");
    const panel = page.getByRole("region", { name: "What if" });
    assert.deepEqual(await panel.locator("output").allInnerTexts(), ["–", "–", "–"]);
    assert.equal(await panel.locator(".verdict").innerText(), "unknown");
  });

  test("waiting is unknown in a kernel without calls", async () => {
    const page = await visit(h.madeProfile("small"));
    const lanes = (kernel) => page.getByLabel("Kernels").locator("tr", { hasText: kernel });
    assert.match(await lanes("plain").innerText(), /≤32\s+≤100%/);
    assert.doesNotMatch(await lanes("twice").innerText(), /≤/);
    await follow(page, /^Threads$/);
    const waiting = page.locator("[data-state=waiting]");
    assert.match(await waiting.innerText(), /0\.0%/);
    await page.getByLabel("Launch", { exact: true }).selectOption({ index: 1 });
    await h.settled(page);
    assert.match(await waiting.innerText(), /lanes\s+unknown$/);
  });

  test("a function's sum names its hottest line, and leads there", async () => {
    const page = await visit(BOTTLENECKS, "page=source&by=functions");
    const { kernel } = tables.source_kernels[0];
    const csv = h.warpglass("export", BOTTLENECKS, "--format", "csv", "--table", "source_lines");
    // These have the most samples first.
    const lines = [...csv.matchAll(/^"([^"]*)",([^,]*),(\d+),"?(.*?)"?,\d+,\d+,/gm)].filter(
      (row) => row[1] === kernel,
    );
    const rows = await h.gridRows(page, "Sums");
    for (const at of [1, 0]) {
      const [, , file, line] = lines.find((row) => row[4] === rows[at].function);
      assert.equal(rows[at].where, `${file.split("/").at(-1)}:${line}`);
      await h.click(page.getByLabel("Sums").locator("tbody tr").nth(at));
      assert.equal(await page.locator(".code [aria-current] .number").innerText(), line);
    }
  });

  test("the legend's arrow opens the call that the visible threads made", async () => {
    for (const [first, ns] of [
      [32, 1900],
      [0, 8900],
    ]) {
      const page = await visit(
        h.madeProfile("small"),
        `page=threads&depth=1&first=${first}&count=32`,
      );
      await h.click(page.locator("[data-function=shared] a"));
      assert.equal(
        await page.locator("[aria-selected=true] [data-column=total]").getAttribute("data-value"),
        String(ns),
      );
    }
  });

  test("a note stands only above the pages of its own recording", async () => {
    const profile = h.together(
      "notes",
      python("llama"),
      h.EXAMPLE,
      join(h.ROOT, "tests/analysis/source/bottlenecks-samples.wgp"),
    );
    const page = await visit(profile);
    const notesOn = async (name) => {
      await follow(page, new RegExp(`^${name}$`));
      return (
        (await page.locator("main").innerText()).match(
          /timeline is of a part|There is no verdict/g,
        ) ?? []
      );
    };
    assert.equal((await notesOn("Overview")).length, 2);
    assert.deepEqual(await notesOn("Timeline"), ["timeline is of a part"]);
    assert.deepEqual(await notesOn("Threads"), []);
    assert.deepEqual(await notesOn("Call tree"), []);
  });

  test("only the processes that use the GPU in one run count", async () => {
    const facts = async (profile) => (await visit(profile)).locator("h1 + p").innerText();
    assert.doesNotMatch(await facts(h.together("reruns", BOTTLENECKS, h.EXAMPLE)), /process/);
    // The host's records of another run stand for a shell around the program.
    const withShell = h.together("shell", join(h.ROOT, "tests/host/allocations.wgp"));
    cpSync(join(h.recording("timeline-cpu"), "vm-2436.wgh"), join(withShell, "shell.wgh"));
    assert.doesNotMatch(await facts(withShell), /process/);
    assert.match(await facts(h.recording("transport-ranks")), /4 processes/);
  });

  test("a verdict's time is the timeline's, not that of the one measured launch", async () => {
    const timed = h.reportOf(python("explained")).tables.kernel_times.slice(0, 3);
    const rows = await h.gridRows(await visit(python("explained")), "Verdicts");
    assert.deepEqual(
      rows.map((row) => [row.kernel, row.time]),
      timed.map((row) => [row.kernel, row.total_ns]),
    );
  });

  test("advice has its line, and its saving in the report's words", async () => {
    for (const profile of [BOTTLENECKS, python("explained")]) {
      const [, line, saving] = /1\. .*?at\s+(\S+:\d+):.*?(\d+\S* \S+ less)/s.exec(
        h.warpglass("report", profile),
      );
      const title = await (await visit(profile)).locator(".finding h2").first().innerText();
      assert.ok(title.replace(/\s+/g, " ").includes(`${line} about ${saving}`), title);
    }
  });

  test("the figure that decides a verdict has a gauge, which stands out", async () => {
    for (const [cause, title] of [
      ["l2", "L2"],
      ["dram", "DRAM"],
    ]) {
      const row = tables.verdicts.find((verdict) => verdict.cause === cause);
      const page = await visit(BOTTLENECKS, `page=counters&id=${row.id}`);
      assert.deepEqual(await page.locator(".gauge.deciding").allInnerTexts(), [
        `${row[`${cause}_pct`].toFixed(0)}%\n${title}`,
      ]);
    }
  });

  test("a real recording's probes are the report's", async () => {
    const profile = join(h.ROOT, "tests/profile/triton-probes.wgp");
    const rows = await h.gridRows(await visit(profile, "page=probes"), "Probes");
    const values = h.reportOf(profile).tables.probe_lines;
    assert.equal(rows.length * 3, values.length);
    for (const { probe, figure, line, value } of values)
      assert.equal(
        rows.find(({ name }) => name === `train.py:${line}`)[`${probe}: ${figure}`],
        value,
      );
    assert.deepEqual(
      rows.map((row) => row["coalescing: wasted_sectors"]),
      [0, 0],
    );
  });

  test("probes' columns differ in name, and the line of the cure comes first", async () => {
    const profile = h.madeProfile("probes");
    const [{ line }] = h.reportOf(profile).advice;
    const page = await visit(profile, "page=probes");
    const titles = await page.locator("th").allInnerTexts();
    assert.equal(new Set(titles).size, titles.length, titles.join());
    assert.equal(await page.locator("th[aria-sort]").innerText(), "wasted sectors");
    assert.equal((await h.gridRows(page, "Probes"))[0].name, `train.py:${line}`);
    await follow(page, "Overview");
    await follow(page, "See the probes");
    assert.equal((await stateOf(page)).cure, "uncoalesced_access");
  });

  test("a narrow box of a flame graph has its function's own name", async () => {
    const page = await visit(h.recording("timeline-cpu"), "page=host&measure=cpu_ns");
    // No recording has such a name, so the function that takes 9% of the time is given one.
    const document = await (await globalThis.fetch(page.url().replace(/#.*/, "document"))).text();
    const body = document.replace("run_pipeline(char const*, int)", "at::add(at::Tensor const&)");
    await page.route(/document/, (route) => route.fulfill({ body }));
    await page.reload();
    await h.settled(page);
    const labels = await page.locator(".flame button").allInnerTexts();
    assert.deepEqual(
      new Set(labels.filter((label) => /^add|Tensor/.test(label))),
      new Set(["add"]),
    );
  });
});
