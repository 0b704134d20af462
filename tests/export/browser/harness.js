// Runs tests in one Chromium that can reach only loopback, beside a stand-in for Perfetto's UI.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const os = require("node:os");
const path = require("node:path");
const { chromium } = require("playwright-core");

const CPROF = path.join(process.env.CPROF_TEST_BUILD_DIR, "cli/cprof");
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

// Like the real UI, it misses the first messages, and answers only its opener or its parent.
const STAND_IN = `<!DOCTYPE html><script>
  window.traces = [];
  let missed = 0;
  addEventListener("message", ({ source, data }) => {
    if (missed++ < 2 || (source !== opener && source !== parent)) return;
    if (data === "PING") return source.postMessage("PONG", "*");
    if (!(data.perfetto.buffer instanceof ArrayBuffer)) throw new Error("no ArrayBuffer");
    traces.push({ ...data.perfetto, buffer: [...new Uint8Array(data.perfetto.buffer)] });
  });
</script>`;

// Serves what `pages` has under each path, and notes every request.
async function serve(pages) {
  const requests = [];
  const server = http.createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    response.writeHead(request.url in pages ? 200 : 404, { "Content-Type": "text/html" });
    response.end(pages[request.url]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

async function runOne(test, browser, folder, { refused = [], ...options }) {
  const ui = await serve({ "/": STAND_IN });
  const env = { ...process.env, CPROF_PERFETTO_URL: ui.url, XDG_CONFIG_HOME: folder };
  const context = await browser.newContext({ viewport: { width: 1000, height: 700 }, ...options });
  const problems = [];
  context.setDefaultTimeout(60000);
  context.on("weberror", (error) => problems.push(error.error().message));
  context.on("dialog", (dialog) => {
    problems.push("a dialog opened");
    dialog.dismiss();
  });
  context.on("request", (request) => {
    if (!/^(file:|blob:|http:\/\/127\.0\.0\.1:)/.test(request.url())) problems.push(request.url());
  });

  const write = (name, content) => {
    fs.writeFileSync(path.join(folder, name), content);
    return path.join(folder, name);
  };
  const exportAs = (name, input, ...options) => {
    const output = path.join(folder, name);
    execFileSync(CPROF, ["export", "-o", output, ...options, input], { env, stdio: "pipe" });
    return output;
  };

  try {
    await test({ page: await context.newPage(), ui, env, write, exportAs });
    assert.deepEqual(problems.filter((problem) => !refused.includes(problem)), []);
  } finally {
    await context.close();
  }
}

// `options` are those of each test's browser context, and `refused`: the addresses that a page
// may ask for in vain.
async function runAll(tests, options = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "cprof-browser-"));
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });
  const chosen = Object.entries(tests).filter(([name]) => name.includes(process.argv[2] ?? ""));

  console.log(`1..${chosen.length}`);
  for (const [index, [name, test]] of chosen.entries()) {
    try {
      await runOne(test, browser, folder, options);
      console.log(`ok ${index + 1} /export/browser/${name}`);
    } catch (error) {
      console.log(`not ok ${index + 1} /export/browser/${name}\n${error.stack.replace(/^/gm, "# ")}`);
      process.exitCode = 1;
    }
  }
  await browser.close();
  fs.rmSync(folder, { recursive: true });
}

module.exports = { CPROF, FLAGS, runAll, serve };
