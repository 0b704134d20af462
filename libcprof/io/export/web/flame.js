// Adds zoom and search to each flame graph of the document, and fits it to the window.
(() => {
  "use strict";

  const SVG = "http://www.w3.org/2000/svg";
  const HTML = "http://www.w3.org/1999/xhtml";
  const ROW_PX = 18;
  const CHARACTER_PX = 7.25;
  const LABEL_INSET_PX = 4;
  const HINT = "Click a bar to zoom in, and one above it to zoom out.";

  function add(parent, namespace, name, attributes = {}) {
    const element = parent.appendChild(document.createElementNS(namespace, name));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return element;
  }

  // Returns the bars in the document's order, in which `end` is the index after a bar's callees.
  function readBars(area) {
    const bars = [];
    const open = [];
    for (const element of area.children) {
      const rects = [...element.querySelectorAll("rect")];
      const lines = element.querySelector("title").textContent.split("\n");
      const depth = Number(rects[0].getAttribute("y")) / ROW_PX;
      while (open.length > depth) open.pop().end = bars.length;
      const bar = {
        element,
        rects,
        lines,
        label: element.querySelector("text"),
        index: bars.length,
        left: parseFloat(rects[0].getAttribute("x")),
        width: parseFloat(rects[0].getAttribute("width")),
      };
      bars.push(bar);
      open.push(bar);
    }
    for (const bar of open) bar.end = bars.length;
    return bars;
  }

  function shorten(text, room) {
    const length = Math.floor(room / CHARACTER_PX);
    if (length < 3) return "";
    // Wide scripts and emoji take about two cells.
    let shown = "";
    let used = 0;
    for (const character of text) {
      used += character.codePointAt(0) >= 0x2e80 ? 2 : 1;
      if (used > length) return shown + "…";
      if (used < length) shown += character;
    }
    return text;
  }

  // As in the viewer: any letter case, * for any text, | between choices, or all of it literally.
  function compile(pattern) {
    const whole = pattern.toLowerCase();
    const choices = whole.split("|").map((choice) => choice.trim()).filter(Boolean);
    const hasInOrder = (name, parts) => {
      let from = 0;
      return parts.every((part) => {
        const found = name.indexOf(part, from);
        from = found + part.length;
        return found >= 0;
      });
    };
    return (name) =>
      name.includes(whole) || choices.some((choice) => hasInOrder(name, choice.split("*")));
  }

  function enliven(svg) {
    const area = svg.querySelector(".bars");
    const details = svg.querySelector(".details");
    const margin = Number(area.getAttribute("x"));
    const bars = readBars(area);
    const barOf = new Map(bars.map((bar) => [bar.element, bar]));
    let focus = bars[0];
    let widthPx = 0;

    const top = Number(svg.querySelector(".caption").getAttribute("y")) - 20;
    const holder = add(svg, SVG, "foreignObject", { x: margin, y: top, height: 32 });
    const tools = add(holder, HTML, "div", { class: "tools" });
    const matched = add(tools, HTML, "span", { class: "matched", role: "status" });
    const reset = add(tools, HTML, "button", { class: "reset" });
    const input = add(tools, HTML, "input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search the flame graph",
    });
    reset.textContent = "Reset Zoom";

    function draw() {
      for (const bar of bars) {
        const isAbove = bar.index < focus.index && bar.end >= focus.end;
        const isInside = bar.index >= focus.index && bar.index < focus.end;
        bar.element.classList.toggle("above", isAbove);
        bar.element.classList.toggle("away", !isAbove && !isInside);
        if (!isAbove && !isInside) continue;

        const isWhole = isAbove || bar === focus || focus.width === 0;
        const left = isWhole ? 0 : (100 * (bar.left - focus.left)) / focus.width;
        const width = isWhole ? 100 : (100 * bar.width) / focus.width;
        for (const rect of bar.rects) {
          rect.setAttribute("x", `${left}%`);
          rect.setAttribute("width", `${width}%`);
        }
        bar.label.setAttribute("x", `${left}%`);
        bar.label.textContent = shorten(bar.lines[0], (width * widthPx) / 100 - 2 * LABEL_INSET_PX);
      }
      reset.hidden = focus === bars[0];
    }

    function zoom(bar) {
      focus = bar;
      draw();
    }

    function describe(bar) {
      details.textContent = shorten(bar ? bar.lines.join(" · ") : HINT, widthPx);
    }

    // A stack counts once, however many of its frames match.
    function search() {
      const matches = compile(input.value);
      let share = 0;
      let countedEnd = 0;
      for (const bar of bars) {
        const isMatch = input.value !== "" && bar.index > 0 && matches(bar.lines[0].toLowerCase());
        bar.element.classList.toggle("match", isMatch);
        if (isMatch && bar.index >= countedEnd) {
          share += bar.width;
          countedEnd = bar.end;
        }
      }
      svg.classList.toggle("searching", input.value !== "");
      if (input.value === "") matched.textContent = "";
      else matched.textContent = countedEnd > 0 ? `${share.toFixed(1)}% matched` : "No match";
    }

    function fit() {
      widthPx = Math.max(0, svg.getBoundingClientRect().width - 2 * margin);
      area.setAttribute("width", widthPx);
      holder.setAttribute("width", widthPx);
      describe(null);
      draw();
    }

    const barAt = (event) => barOf.get(event.target.closest(".bar"));
    area.addEventListener("click", (event) => zoom(barAt(event) ?? focus));
    area.addEventListener("mouseover", (event) => describe(barAt(event)));
    area.addEventListener("mouseleave", () => describe(null));
    reset.addEventListener("click", () => zoom(bars[0]));
    input.addEventListener("input", search);
    window.addEventListener("resize", fit);
    window.addEventListener("keydown", (event) => {
      if (event.key === "Escape") {
        input.value = "";
        search();
        zoom(bars[0]);
      } else if (event.key === "f" && (event.ctrlKey || event.metaKey)) {
        // On a page, Ctrl+F stays the browser's, for the tables.
        if (svg !== document.documentElement) return;
        event.preventDefault();
        input.focus();
      }
    });

    svg.setAttribute("width", "100%");
    fit();
    // A scroll bar that comes or goes changes the width, but is no resize of the window.
    if (svg.parentElement) new ResizeObserver(fit).observe(svg.parentElement);
  }

  document.querySelectorAll("svg.flame").forEach(enliven);
})();
