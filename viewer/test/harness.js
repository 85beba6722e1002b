// What the browser tests and bench/viewer.js share. WARPGLASS_BIN is the build's bin folder.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import process, { env } from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const ROOT = resolve(fileURLToPath(import.meta.url), "../../..");
export const recording = (name) => join(ROOT, `examples/recordings/${name}.wgp`);
export const EXAMPLE = recording("transport");
const BIN = env.WARPGLASS_BIN ?? join(ROOT, "build/bin");

export const scratch = mkdtempSync(join(tmpdir(), "warpglass-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const environment = {
  ...env,
  XDG_CACHE_HOME: scratch,
  BROWSER: "",
  DISPLAY: "",
  WAYLAND_DISPLAY: "",
};

export function warpglass(...args) {
  const options = { env: environment, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 };
  return execFileSync(join(BIN, "warpglass"), args, options);
}

export function reportOf(profile) {
  return JSON.parse(warpglass("report", profile, "--json"));
}

/** One of those in tests/view/profiles. */
export function madeProfile(name) {
  const path = join(scratch, `${name}.wgp`);
  if (!existsSync(path)) execFileSync(join(BIN, "write_view_profile"), [name, path]);
  return path;
}

/** As one `record` with the flags of all of them would have written them. */
export function together(name, ...profiles) {
  const path = join(scratch, `${name}.wgp`);
  for (const profile of profiles) cpSync(profile, path, { recursive: true });
  return path;
}

const servers = [];
process.on("exit", () => servers.forEach((child) => child.kill()));

/** Copies of a real training rank, with 50,000 launches each. */
export function largeJob(ranks) {
  const path = join(scratch, "job.wgp");
  const real = join(ROOT, "tests/python/recordings/llama.wgp");
  execFileSync(join(BIN, "large_timeline"), [path, String(ranks), real, "50000"]);
  return path;
}

export async function serve(args, moreEnvironment = {}) {
  const options = {
    env: { ...environment, ...moreEnvironment },
    stdio: ["ignore", "pipe", "inherit"],
  };
  const child = spawn(join(BIN, "warpglass"), ["view", ...args], options);
  servers.push(child);
  const exit = once(child, "exit");
  const printed = String((await Promise.race([once(child.stdout, "data"), exit]))[0]);
  const stop = async () => {
    child.kill("SIGINT");
    return (await exit)[0];
  };
  return { url: /http:\S+/.exec(printed)[0], printed, pid: child.pid, stop };
}

let pages = 0;

export function savedPage(args) {
  const path = join(scratch, `${++pages}.html`);
  warpglass("view", ...args, "-o", path);
  return { url: pathToFileURL(path).href, path, stop() {} };
}

/** The two ways to get the same page. */
export const WAYS = { "from the server": serve, "from a saved page": savedPage };

function onPath(...names) {
  return names
    .flatMap((name) => env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
}

const IS_FIREFOX = env.WARPGLASS_BROWSER === "firefox";
const executablePath = IS_FIREFOX
  ? (env.FIREFOX ?? onPath("firefox-esr", "firefox"))
  : (env.CHROMIUM ??
    onPath("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"));
const browserName = IS_FIREFOX ? "Firefox" : "Chromium";

/** Options for a suite that needs a browser. */
export const IN_BROWSER = {
  skip:
    !executablePath &&
    !env.CI &&
    `there is no ${browserName} on PATH or in $${browserName.toUpperCase()}`,
};

export function startBrowser() {
  // This channel drives a stock Firefox, by WebDriver BiDi. From 1.65 on, playwright-core sends it
  // a command that Firefox 153 lacks.
  return IS_FIREFOX
    ? firefox.launch({ executablePath, channel: "moz-firefox" })
    : chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** The page's `problems` are its errors, and its requests for anything but its own address. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, ...options });
  page.setDefaultTimeout(60_000);
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && page.problems.push(message.text()));
  page.on("request", (request) => {
    const own = [url.split("#")[0], "data:"].some((start) => request.url().startsWith(start));
    if (!own) page.problems.push(request.url());
  });
  // Firefox's driver cannot set the system's theme.
  await page.goto(IS_FIREFOX && options.colorScheme ? `${url}&theme=${options.colorScheme}` : url);
  await settled(page);
  return page;
}

/** Waits until nothing is being loaded or drawn. */
export async function settled(page) {
  await page.evaluate(async () => {
    const { document, requestAnimationFrame } = globalThis;
    for (let calm = 0; calm < 3;) {
      await new Promise(requestAnimationFrame);
      const busy =
        !document.querySelector("main, [role=alert]") ||
        document.querySelector("[aria-busy=true], .working");
      calm = busy ? 0 : calm + 1;
    }
  });
}

export async function click(locator) {
  await locator.click();
  await settled(locator.page());
}

/** Firefox's driver makes two single clicks of it, so there the event itself is sent after them. */
export async function doubleClick(page, clientX, clientY) {
  await page.mouse.dblclick(clientX, clientY);
  if (!IS_FIREFOX) return;
  await page.evaluate(
    (point) => {
      const { document, MouseEvent } = globalThis;
      const target = document.elementFromPoint(point.clientX, point.clientY);
      target.dispatchEvent(new MouseEvent("dblclick", { ...point, bubbles: true }));
    },
    { clientX, clientY },
  );
}

export async function searchFor(page, words) {
  await page.getByRole("searchbox").fill(words);
  await settled(page);
}

export async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
}

/** The legend's times, by function or idle state. */
export async function legend(page) {
  const entries = await page
    .locator(".legend li:has([data-ns])")
    .evaluateAll((items) =>
      items.map((item) => [
        item.dataset.function ?? item.dataset.state ?? "other",
        Number(item.querySelector("[data-ns]").dataset.ns),
      ]),
    );
  return Object.fromEntries(entries);
}

/** A point of the thread view, given as fractions of its sides. */
export async function pointAt(page, x, y) {
  const box = await page.locator(".surface").boundingBox();
  // Firefox's pointer rests only on whole pixels.
  return [box.x + x * box.width, box.y + y * box.height].map((at) => Math.ceil(at - 0.5));
}

export async function hover(page, x, y) {
  await page.mouse.move(...(await pointAt(page, x, y)));
  await page.getByRole("tooltip").waitFor();
  await settled(page);
  return page.getByRole("tooltip").innerText();
}

export async function drag(page, from, to) {
  await page.mouse.move(...(await pointAt(page, ...from)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, ...to)), { steps: 3 });
  await page.mouse.up();
  await settled(page);
}

/** A grid's rows, as the values that its columns sort by. */
export function gridRows(page, label) {
  return page
    .locator(`table[aria-label="${label}"] tbody tr`)
    .evaluateAll((rows) =>
      rows.map((row) =>
        Object.fromEntries(
          [...row.cells].map(({ dataset: { column, value } }) => [
            column,
            value === undefined ? null : isNaN(Number(value)) ? value : Number(value),
          ]),
        ),
      ),
    );
}

export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}
