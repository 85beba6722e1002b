import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { URL, URLSearchParams } from "node:url";
import * as h from "./harness.js";

function ask(url, path, options = {}) {
  return new Promise((resolve, reject) => {
    const answer = async (response) => {
      const body = (await response.setEncoding("latin1").toArray()).join("");
      resolve({ status: response.statusCode, headers: response.headers, body });
    };
    request(url, { path, agent: false, ...options }, answer)
      .on("error", reject)
      .end();
  });
}

describe("the server", () => {
  let site, token, port;
  before(async () => {
    site = await h.serve([h.EXAMPLE]);
    ({ pathname: token, port } = new URL(site.url));
  });
  after(async () => assert.equal(await site.stop(), 0));
  const status = async (path, options) => (await ask(site.url, path, options)).status;

  test("listens on loopback only, and prints the ssh line", () => {
    const hexPort = Number(port).toString(16).toUpperCase().padStart(4, "0");
    const listening = ["tcp", "tcp6"]
      .filter((table) => existsSync(`/proc/net/${table}`))
      .flatMap(
        (table) =>
          readFileSync(`/proc/net/${table}`, "utf8").match(
            new RegExp(`\\w+(?=:${hexPort} \\S+ 0A)`, "g"),
          ) ?? [],
      );
    assert.deepEqual(listening, ["0100007F"]);
    assert.match(site.printed, new RegExp(`ssh -N -L ${port}:127.0.0.1:${port} \\S+`));
  });

  test("wants the whole token", async () => {
    assert.match(token, /^\/[0-9a-f]{32}\/$/);
    assert.equal(await status(`${token}document`), 200);
    assert.equal(await status(token.slice(0, -1)), 302);
    for (const path of [
      "/",
      "/document",
      `${token.slice(0, -2)}/document`,
      `${token.slice(0, -2)}x/`,
    ]) {
      assert.equal(await status(path), 403, path);
    }
  });

  test("answers to this host's names, on any port", async () => {
    for (const host of ["localhost:1234", "127.0.0.1", "[::1]:80"])
      assert.equal(await status(token, { headers: { host } }), 200, host);
    for (const host of ["example.invalid", `localhost.example.invalid:${port}`])
      assert.equal(await status(token, { headers: { host } }), 403, host);
  });

  test("serves no file, and takes only GET", async () => {
    for (const path of ["h100-618.wgc", "../README.md", "%2e%2e/README.md", "document/"])
      assert.equal(await status(token + path), 404, path);
    assert.ok((await status(token, { method: "POST" })) >= 400);
  });

  test("refuses a pair or a stretch of time that there is not", async () => {
    for (const path of [
      "pair?old=0&new=0",
      "pair?old=-1&new=x",
      "host?start=9&end=1",
      "host?start=1e99",
    ])
      assert.equal(await status(token + path), 400, path);
    assert.equal(await status(`${token}host?start=0&end=9`), 200);
  });

  test("refuses seeded bad numbers with a reason, and lives on", async () => {
    const [{ process, context, launch }] = h.reportOf(h.EXAMPLE).tables.launches;
    const good = {
      launch: `${process}.${context}.${launch}`,
      order: "sm",
      first: 5,
      count: 100,
      start: 0,
      end: 1e5,
      depth: 1,
      width: 40,
      height: 9,
      slot: 0,
      thread: 40,
      clock: 9,
    };
    const values = [
      "",
      "-1",
      "0",
      "1",
      "0.5",
      "nan",
      "inf",
      "1e-300",
      "1e15",
      "4096",
      "32767",
      "32768",
      "4294967295",
      "18446744073709551616",
      "x",
    ];
    let seed = 1;
    const choose = (choices) => choices[(seed = (seed * 48271) % 2147483647) % choices.length];
    const seen = new Set();
    for (let round = 0; round < 400; round++) {
      const query = { ...good, [choose([...Object.keys(good), "focus"])]: choose(values) };
      if (round % 2) query[choose(["start", "end", "count"])] = choose(values);
      const path = `${token}${choose(["picture", "pick", "thread", "row"])}?${new URLSearchParams(query)}`;
      const answer = await ask(site.url, path);
      seen.add(answer.status);
      if (answer.status !== 200) assert.match(answer.body, /^the(re)? /, path);
    }
    assert.deepEqual([...seen].sort(), [200, 400]);
  });

  test("says so if its port is taken", () => {
    assert.throws(
      () => h.warpglass("view", h.EXAMPLE, "--port", port),
      /cannot listen on port \d+: Address already in use/,
    );
  });

  test("gives a browser an address that works once", async (context) => {
    const [browser, log] = ["browser", "opened"].map((name) => join(h.scratch, name));
    writeFileSync(browser, `#!/bin/sh\necho "$1" >"$0.new" && mv "$0.new" '${log}'\n`, {
      mode: 0o755,
    });
    const other = await h.serve([h.EXAMPLE, "--depth", "1"], { BROWSER: browser });
    context.after(() => other.stop());
    while (!existsSync(log)) await setTimeout(20);
    const [given, real] = [new URL(readFileSync(log, "utf8").trim()), new URL(other.url)];
    assert.notEqual(given.pathname, real.pathname);
    assert.equal(
      (await ask(other.url, given.pathname)).headers.location,
      `${real.pathname}#page=threads&depth=1`,
    );
    assert.equal((await ask(other.url, given.pathname)).status, 403);
  });
});
