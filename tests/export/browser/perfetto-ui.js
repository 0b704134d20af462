// Loads exports in Perfetto's real UI, served from the folder CPROF_PERFETTO_UI, and asks its
// importer what it got. Screenshots go to the build folder.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { CPROF, runAll } = require("./harness.js");

const BUILD = process.env.CPROF_TEST_BUILD_DIR;
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };

async function serveUi(trace) {
  const root = process.env.CPROF_PERFETTO_UI;
  const files = new Map([["/", path.join(root, "index.html")], ["/trace", trace]]);
  for (const name of fs.readdirSync(root, { recursive: true })) {
    if (fs.statSync(path.join(root, name)).isFile()) files.set(`/${name}`, path.join(root, name));
  }
  const server = http.createServer((request, response) => {
    const file = files.get(request.url.split("?")[0]);
    response.writeHead(file ? 200 : 404, { "Content-Type": TYPES[path.extname(file ?? "")] ?? "" });
    response.end(file && fs.readFileSync(file));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  return `http://127.0.0.1:${server.address().port}`;
}

const waitUntilIdle = (page) =>
  page.waitForFunction(`globals.numQueuedQueries === 0 && !raf.hasPendingRedraws
                        && !document.querySelector(".progress-anim")`);

// Returns a function that gives the rows of a query, as arrays of text.
async function load(page, trace) {
  const url = await serveUi(trace);
  // The UI looks for an importer on a port of its own, and for Google's scripts.
  await page.context().route((address) => address.origin !== url, (route) => route.abort());
  await page.addInitScript("localStorage.cookieAck = true");
  await page.goto(`${url}/?testing=1#!/?url=${url}/trace`);
  await page.waitForFunction("window.globals?.state?.engine?.ready && document.querySelector('.track-shell, .track-group-panel')");
  await waitUntilIdle(page);

  return (sql) =>
    page.evaluate(`(async () => {
      const result = await [...globals.engines.values()][0].query(${JSON.stringify(sql)});
      const rows = [];
      for (const row = result.iter({}); row.valid(); row.next())
        rows.push(result.columns().map((name) => String(row.get(name))));
      return rows;
    })()`);
}

async function expandAll(page) {
  await page.evaluate(`for (const [groupKey, group] of Object.entries(globals.state.trackGroups))
    if (group.collapsed) globals.dispatch(Actions.toggleTrackGroupCollapsed({ groupKey }))`);
  await page.locator(".track-shell").first().waitFor();
}

// The titles as they are laid out on the page.
async function titlesFromTop(page) {
  await waitUntilIdle(page);
  return page.locator(".track-shell h1").evaluateAll((titles) =>
    titles
      .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
      .map((h1) => h1.firstChild.textContent));
}

async function shoot(page, name) {
  await waitUntilIdle(page);
  await page.screenshot({ path: path.join(BUILD, `perfetto-ui-${name}.png`) });
}

const ERRORS = "select name, value from stats where severity != 'info' and value > 0";
const TITLES = `Object.values(globals.state.trackGroups).flatMap((group) =>
  group.tracks.map((key) => globals.state.tracks[key].name))`;
const OPTIONS = {
  viewport: { width: 1400, height: 1100 },
  serviceWorkers: "block",
  refused: ["https://storage.cloud.google.com/perfetto-ui-internal/is_internal_user.js"],
};

// A flow between two threads, and a mark and another flow inside 600 open sections.
const HANDOFF = JSON.stringify([
  { ph: "M", pid: 1, tid: 1, name: "thread_name", args: { name: "producer" } },
  { ph: "M", pid: 1, tid: 2, name: "thread_name", args: { name: "consumer" } },
  { ph: "X", pid: 1, tid: 1, name: "produce", ts: 0, dur: 3000 },
  { ph: "X", pid: 1, tid: 2, name: "consume", ts: 5000, dur: 3000 },
  { ph: "s", pid: 1, tid: 1, name: "job", id: 1, ts: 2000 },
  { ph: "f", pid: 1, tid: 2, name: "job", id: 1, ts: 6000 },
  ...Array.from({ length: 600 }, (_, i) => ({ ph: "X", pid: 1, tid: 3, name: "call", ts: i, dur: 9000 - 2 * i })),
  { ph: "i", pid: 1, tid: 3, name: "deep mark", ts: 4000 },
  { ph: "s", pid: 1, tid: 3, name: "deep job", id: 2, ts: 4500 },
  { ph: "f", pid: 1, tid: 2, name: "deep job", id: 2, ts: 7000 },
]);

const tests = {
  async "perfetto-ui/shows-a-recording"({ page, write, exportAs }) {
    const trace = write("game.cprof", "");
    const game = path.join(BUILD, "examples/game");
    execFileSync(CPROF, ["record", "-o", trace, "--", game], { stdio: "pipe" });
    const report = JSON.parse(execFileSync(CPROF, ["report", "--json", trace], { stdio: "pipe" }));
    const query = await load(page, exportAs("game.pftrace", trace, "--compress"));
    await expandAll(page);
    await shoot(page, "recording");

    assert.deepEqual(await query(ERRORS), []);
    const { name, calls, total_ns } = report.sections[0];
    assert.deepEqual(
      await query(`select count(*), sum(dur) from slice where name = '${name}'`),
      [[`${calls}`, `${total_ns}`]],
    );
    const { count, weight, event } = report.samples[0];
    assert.deepEqual(await query("select count(callsite_id) from perf_sample"), [[`${count}`]]);
    assert.deepEqual(
      await query(`select name, cast(sum(value) as int) from counter
                   join perf_counter_track track on track.id = track_id group by name`),
      [[event, `${weight}`]],
    );
    assert.deepEqual(
      await query(`select distinct mapping.name from stack_profile_frame frame
                   join stack_profile_mapping mapping on mapping.id = frame.mapping
                   where frame.name = 'move_bodies'`),
      [[fs.realpathSync(game)]],
    );
    assert.equal(await page.getByText("Perf Samples").first().isVisible(), true);
    const charts = (await page.evaluate(TITLES)).filter((title) => title.includes("Samples: "));
    assert.equal(charts.length, 4);
    for (const title of charts) assert.match(title, new RegExp(`^(game|worker \\d) \\d+ · Samples: ${event}$`));

    // Queries find the sections by thread, and each thread's first track holds them.
    const threads = await query(`select distinct thread.name || ' ' || tid, thread_track.name from slice
                                 join thread_track on thread_track.id = track_id join thread using (utid)
                                 where slice.name in (${report.sections.map((row) => `'${row.name}'`)})
                                 and thread_track.name not like '% · %'`);
    assert.equal(threads.length, 4);
    const shown = await titlesFromTop(page);
    for (const [thread, title] of threads) {
      const own = shown.filter((other) => other.startsWith(thread));
      assert.ok(own.length > 1, `${thread} in ${shown}`);
      assert.equal(own[0], title);
    }
  },

  async "perfetto-ui/shows-flows-and-deep-marks"({ page, write, exportAs }) {
    const query = await load(page, exportAs("handoff.pftrace", write("handoff.json", HANDOFF)));
    assert.deepEqual(await query(ERRORS), []);
    assert.deepEqual(await query("select ts from slice where name = 'deep mark'"), [["4000000"]]);
    assert.deepEqual(
      await query(`select a.name, a.ts as start, b.ts as stop from flow
                   join slice a on a.id = slice_out join slice b on b.id = slice_in order by a.ts`),
      [["job", "2000000", "6000000"], ["deep job", "4500000", "7000000"]],
    );

    // The UI draws the arrows of a selected area.
    await expandAll(page);
    const titles = ["producer 1", "consumer 2", "Thread 3", "Thread 3 · Marks"];
    assert.deepEqual((await titlesFromTop(page)).slice(-4), titles);
    await page.evaluate(`globals.makeSelection(Actions.selectArea(
      { start: 0n, end: 9000000n, tracks: Object.keys(globals.state.tracks) }))`);
    await page.waitForFunction("globals.selectedFlows.length === 2");
    await page.evaluate("globals.visibleFlowCategories.set('_all_', true), raf.scheduleFullRedraw()");
    await shoot(page, "flows");
  },

  async "perfetto-ui/takes-deep-marks-as-json"({ page, write, exportAs }) {
    const query = await load(page, exportAs("deep.json", write("handoff.json", HANDOFF)));
    assert.deepEqual(await query(ERRORS), []);
    assert.deepEqual(await query("select ts from slice where name = 'deep mark'"), [["4000000"]]);
    assert.deepEqual(await query("select count(*) from slice where name = 'call'"), [["512"]]);
    assert.deepEqual(await query("select count(*) from flow"), [["2"]]);
  },
};

runAll(tests, OPTIONS);
