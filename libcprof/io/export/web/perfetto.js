// The two buttons: one hands the page's trace to Perfetto's web UI, the other saves it.
(() => {
  "use strict";

  const PING_MS = 100;
  const PATIENCE_MS = 20000;
  const FALLBACK = "save the Perfetto file and open it there.";
  const url = document.body.dataset.perfettoUrl;
  const fileName = `${document.title.replace(/[^\w.-]+/g, "-").replace(/^[.-]+|-+$/g, "").slice(0, 60) || "trace"}.pftrace`;
  let stopWaiting = () => {};

  function say(text, isTrouble = false) {
    const status = document.getElementById("status");
    status.textContent = text;
    status.classList.toggle("trouble", isTrouble);
  }

  function decodeTrace() {
    const pieces = [...document.querySelectorAll("script.trace")].map((piece) => atob(piece.textContent));
    const bytes = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
    let offset = 0;
    for (const piece of pieces) {
      for (let i = 0; i < piece.length; i++) bytes[offset++] = piece.charCodeAt(i);
    }
    return bytes.buffer;
  }

  // Messages sent before the UI listens are lost, so ask until it answers, and then send once.
  function handOver(target) {
    const origin = new URL(url).origin;
    // In a sandboxed notebook frame the UI has no origin to name.
    const recipient = window.origin === "null" && window.parent !== window ? "*" : origin;
    const pinger = setInterval(() => (target.closed ? stopWaiting() : target.postMessage("PING", "*")), PING_MS);
    const timer = setTimeout(() => say(`No answer from ${origin} yet. You can ${FALLBACK}`, true), PATIENCE_MS);

    function onMessage(event) {
      if (event.source !== target || event.data !== "PONG") return;
      if (recipient !== "*" && event.origin !== origin) return;
      stopWaiting();
      const buffer = decodeTrace();
      const perfetto = { buffer, title: document.title || "trace", fileName, localOnly: false };
      target.postMessage({ perfetto }, recipient, [buffer]);
      say("Perfetto has the trace. It stays in your browser.");
    }

    stopWaiting = () => {
      clearInterval(pinger);
      clearTimeout(timer);
      window.removeEventListener("message", onMessage);
    };
    window.addEventListener("message", onMessage);
    say(`Waiting for ${origin}…`);
  }

  function openFrame() {
    const frame = document.createElement("iframe");
    frame.title = "Perfetto";
    frame.src = url;
    document.getElementById("frame").replaceChildren(frame);
    frame.scrollIntoView({ block: "nearest" });
    return frame.contentWindow;
  }

  document.getElementById("open").addEventListener("click", () => {
    stopWaiting();
    // A browser opens a window only straight after a click, so the trace is decoded later.
    const target = window.parent !== window ? openFrame() : window.open(url);
    if (target) handOver(target);
    else say(`The browser blocked the new window. Allow pop-ups and click again, or ${FALLBACK}`, true);
  });

  document.getElementById("save").addEventListener("click", () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([decodeTrace()]));
    link.download = fileName;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
})();
