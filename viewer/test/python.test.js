import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import {
  IN_BROWSER,
  openPage,
  reportOf,
  ROOT,
  savedPage,
  settled,
  startBrowser,
} from "./harness.js";

const recording = (name) => join(ROOT, "tests/python/recordings", `${name}.wgp`);

describe("a Python program's pages", IN_BROWSER, () => {
  let browser;
  before(async () => (browser = await startBrowser()));
  after(() => browser.close());

  it("lists the report's lines, operators, modules and memory", async () => {
    const { tables } = reportOf(recording("llama"));
    const page = await openPage(browser, `${savedPage([recording("llama")]).url}#page=python`);
    const firstRows = {
      Lines: `modeling_llama.py:${tables.python_lines[0].line}`,
      Operators: tables.operators[0].operator,
      Modules: "LlamaForCausalLM",
      "Memory at the peak": "(before the recording)",
    };
    for (const [list, text] of Object.entries(firstRows)) {
      await page.getByRole("button", { name: list }).click();
      await settled(page);
      assert.ok((await page.locator("tbody tr").first().innerText()).includes(text), list);
    }
    assert.deepEqual(page.problems, []);
  });

  it("compares by step and operator", async () => {
    const { url } = savedPage([recording("fp32_products"), "--baseline", recording("none")]);
    const page = await openPage(browser, url);
    assert.match(await page.getByLabel("Totals").innerText(), /typical step/);
    assert.match(
      await page.getByLabel("Operators").locator("tbody tr").first().innerText(),
      /aten::mm/,
    );
  });

  it("works in the sandboxed frame of a notebook", async () => {
    const { url, path } = savedPage([recording("fp32_products")]);
    const page = await openPage(browser, url);
    await page.evaluate(
      (html) => {
        const frame = globalThis.document.createElement("iframe");
        Object.assign(frame, { sandbox: "allow-scripts", srcdoc: html, width: 1200, height: 700 });
        globalThis.document.body.replaceChildren(frame);
      },
      readFileSync(path, "utf8"),
    );
    const frame = page.frameLocator("iframe");
    await frame.getByText(/fp32 products, at faults\.py:\d+/).waitFor();
    await frame.getByRole("link", { name: "Python" }).click();
    await frame.getByText("Heaviest operator").waitFor();
    assert.deepEqual(page.problems, []);
  });
});
