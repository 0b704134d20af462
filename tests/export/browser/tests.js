// The SVG, HTML and Vega-Lite exports and `cprof view --perfetto`, with real clicks in Chromium.
"use strict";

const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { CPROF, runAll, serve } = require("./harness.js");

const STACKS = "main;parse;lex 10\nmain;parse 10\nmain;render;paint;paint 60\nmain;render;text 20\n";
const HOSTILE = '</script><img src=x onerror=alert(1)>&amp;"]]>';
const EVENTS = JSON.stringify([
  { ph: "X", pid: 1, tid: 1, name: "slow", ts: 0, dur: 2000 },
  { ph: "X", pid: 1, tid: 1, name: HOSTILE, ts: 100, dur: 900 },
  { ph: "X", pid: 1, tid: 1, name: "fast", ts: 3000, dur: 30 },
]);

const barOf = (page, name) => page.locator(".bar", { hasText: new RegExp(`^${name}\\s`) }).first();

// The bar's width as a share of the graph's, in whole percent.
async function shareOf(page, name) {
  const box = await barOf(page, name).locator("rect").first().boundingBox();
  const whole = await barOf(page, "all").locator("rect").first().boundingBox();
  return Math.round((100 * box.width) / whole.width);
}

async function checkZoom(page) {
  assert.equal(await shareOf(page, "lex"), 10);
  await barOf(page, "parse").click();
  assert.deepEqual([await shareOf(page, "parse"), await shareOf(page, "lex")], [100, 50]);
  assert.equal(await barOf(page, "render").isVisible(), false);
  await page.locator(".reset").click();
  assert.equal(await shareOf(page, "render"), 80);
}

async function checkReceived(target, expected, title) {
  await target.waitForFunction("window.traces?.length > 0", null, { polling: 50 });
  const traces = await target.evaluate("traces");
  assert.equal(traces.length, 1);
  assert.equal(traces[0].title, title);
  assert.deepEqual(Buffer.from(traces[0].buffer), fs.readFileSync(expected));
}

async function clickForWindow(page) {
  const [popup] = await Promise.all([page.waitForEvent("popup"), page.click("#open")]);
  return popup;
}

// Renders the chart in the page, with Vega's view as `view`. Returns what the compiler objects to.
async function renderChart(page, file) {
  await page.setContent("<div id=chart></div>");
  for (const name of ["vega", "vega-lite"]) {
    await page.addScriptTag({ path: path.join(process.env.NODE_PATH, name, `build/${name}.min.js`) });
  }
  return page.evaluate(async (chart) => {
    const { vega, vegaLite } = globalThis;
    const complaints = [];
    const logger = vega.logger(vega.Warn, undefined, (...words) => complaints.push(words.join(" ")));
    const compiled = vegaLite.compile(chart, { logger }).spec;
    globalThis.view = new vega.View(vega.parse(compiled), { renderer: "svg", container: "#chart", logger });
    globalThis.view.tooltip((handler, event, item, value) => (globalThis.tooltip = value));
    await globalThis.view.runAsync();
    return complaints;
  }, JSON.parse(fs.readFileSync(file, "utf8")));
}

runAll({
  async "svg/zooms-searches-and-describes"({ page, write, exportAs }) {
    await page.goto(`file://${exportAs("a.svg", write("a.folded", STACKS))}`);
    await checkZoom(page);
    await barOf(page, "text").hover();
    assert.match(await page.locator(".details").textContent(), /^text · Total 20 \(20\.0%\)/);

    await page.keyboard.press("Control+f");
    await page.keyboard.type("PAI|l*x");
    assert.equal(await page.locator(".match").count(), 3);
    assert.equal(await page.locator(".matched").textContent(), "70.0% matched");
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(".match").count(), 0);
  },

  async "svg/keeps-hostile-names-as-text"({ page, write, exportAs }) {
    await page.goto(`file://${exportAs("a.svg", write("a.json", EVENTS), "--title", HOSTILE)}`);
    assert.equal(await page.locator(".title").textContent(), HOSTILE);
    assert.ok((await page.locator(".bar text").allTextContents()).includes(HOSTILE));
    assert.equal(await page.locator("img").count(), 0);
  },

  async "html/works-offline"({ page, ui, write, exportAs }) {
    await page.context().setOffline(true);
    await page.goto(`file://${exportAs("a.html", write("a.folded", STACKS))}`);
    await checkZoom(page);

    await page.goto(`file://${exportAs("b.html", write("a.json", EVENTS), "--title", HOSTILE)}`);
    const names = () => page.locator("#sections td:first-child").allTextContents();
    assert.equal(await page.title(), HOSTILE);
    assert.deepEqual(await names(), ["slow", HOSTILE, "fast"]);
    await page.getByRole("button", { name: "Self" }).click();
    await page.getByRole("button", { name: "Self" }).click();
    assert.deepEqual(await names(), ["fast", HOSTILE, "slow"]);
    assert.equal(await page.locator("img").count(), 0);
    assert.deepEqual(ui.requests, []);
  },

  async "html/saves-the-perfetto-file"({ page, write, exportAs }) {
    // Large enough for the page to hold it in several pieces.
    const events = Array.from({ length: 12000 }, (_, i) => {
      const name = require("node:crypto").createHash("sha256").update(`${i}`).digest("hex");
      return { ph: "i", pid: 1, tid: 1, name, ts: i };
    });
    const input = write("big.json", JSON.stringify(events));
    await page.goto(`file://${exportAs("big.html", input)}`);
    assert.ok((await page.locator("script.trace").count()) > 1);
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
    assert.equal(download.suggestedFilename(), "big.json.pftrace");
    const expected = fs.readFileSync(exportAs("big.pftrace", input, "--compress"));
    assert.ok(fs.readFileSync(await download.path()).equals(expected));
  },

  async "html/opens-perfetto-in-a-window"({ page, write, exportAs }) {
    const input = write("a.json", EVENTS);
    const file = exportAs("a.html", input);
    const host = await serve({ "/": fs.readFileSync(file) });
    for (const url of [host.url, `file://${file}`]) {
      await page.goto(url);
      await checkReceived(await clickForWindow(page), exportAs("a.pftrace", input, "--compress"), "a.json");
    }
  },

  async "html/opens-perfetto-in-a-frame-in-a-notebook"({ page, write, exportAs }) {
    const input = write("a.json", EVENTS);
    const host = await serve({
      "/plain": "<iframe src=/cell width=900 height=600></iframe>",
      "/sandboxed": "<iframe src=/cell width=900 height=600 sandbox=allow-scripts></iframe>",
      "/cell": fs.readFileSync(exportAs("a.html", input)),
    });
    for (const notebook of ["plain", "sandboxed"]) {
      await page.goto(`${host.url}/${notebook}`);
      const cell = page.frameLocator("iframe");
      await cell.locator("#open").click();
      await cell.getByText("Perfetto has the trace").waitFor();
      const frame = await (await cell.locator("iframe").elementHandle()).contentFrame();
      await checkReceived(frame, exportAs("a.pftrace", input, "--compress"), "a.json");
      assert.equal(page.context().pages().length, 1);
    }
  },

  async "html/says-when-the-window-is-blocked"({ page, write, exportAs }) {
    await page.addInitScript("window.open = () => null");
    await page.goto(`file://${exportAs("a.html", write("a.json", EVENTS))}`);
    await page.click("#open");
    assert.match(await page.locator("#status").textContent(), /blocked.*save the Perfetto file/);
  },

  async "view/hands-the-trace-over-and-uploads-nothing"({ page, ui, env, write, exportAs }) {
    const input = write("a.json", EVENTS);
    const server = spawn(CPROF, ["view", "--perfetto", "--no-browser", input], { env });
    const ended = once(server, "exit");
    try {
      const [url] = await once(server.stdout, "data");
      await page.goto(url.toString().trim());
      assert.deepEqual(await ended, [0, null]);
    } finally {
      server.kill();
    }
    await checkReceived(await clickForWindow(page), exportAs("a.pftrace", input, "--compress"), "a.json");
    assert.deepEqual(ui.requests.filter((request) => request !== "GET /favicon.ico"), ["GET /"]);
  },

  async "vega-lite/has-tooltips-pan-and-zoom"({ page, write, exportAs }) {
    assert.deepEqual(await renderChart(page, exportAs("a.vl.json", write("a.folded", STACKS))), []);
    const bars = page.locator(".mark-rect.role-mark path");
    const domain = () => page.evaluate("view.runAsync().then(() => view.scale('x').domain())");
    assert.equal(await bars.count(), 8);

    await bars.last().hover();
    const tooltip = await page.evaluate("tooltip");
    assert.deepEqual([tooltip.Name, tooltip.Total], ["text", "20 (20.0%)"]);

    await page.mouse.wheel(0, -1000);
    await page.waitForFunction("view.scale('x').domain()[0] > 0.3");
    const [start, end] = await domain();
    assert.ok(end - start < 0.7);
    const label = await page.locator(".role-mark text", { hasText: "main" }).boundingBox();
    assert.ok(label.x > 0, "the label of a bar that starts out of sight stays in sight");

    await page.mouse.down();
    await page.mouse.move(300, label.y, { steps: 3 });
    await page.mouse.up();
    await page.waitForFunction(`view.scale('x').domain()[0] > ${start}`);
  },

  async "vega-lite/keeps-hostile-names-as-text"({ page, write, exportAs }) {
    const file = exportAs("a.vl.json", write("a.json", EVENTS), "--title", HOSTILE);
    assert.deepEqual(await renderChart(page, file), []);
    const texts = await page.locator("text").allTextContents();
    assert.equal(texts.filter((text) => text === HOSTILE).length, 2);
  },
});
