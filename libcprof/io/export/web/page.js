// Sorts a table by the column whose heading is clicked.
(() => {
  "use strict";

  function sortBy(heading) {
    const table = heading.closest("table");
    const isNumber = heading.classList.contains("number");
    const previous = heading.getAttribute("aria-sort");
    const descends = previous === null ? isNumber : previous === "ascending";
    const keyOf = (row) => {
      const cell = row.cells[heading.cellIndex];
      return isNumber ? Number(cell.dataset.value ?? -Infinity) : cell.textContent.toLowerCase();
    };

    const rows = [...table.tBodies[0].rows].map((row) => ({ row, key: keyOf(row) }));
    rows.sort((a, b) => ((a.key > b.key) - (a.key < b.key)) * (descends ? -1 : 1));
    table.tBodies[0].append(...rows.map(({ row }) => row));
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
  }

  for (const heading of document.querySelectorAll("th.text, th.number")) {
    heading.addEventListener("click", () => sortBy(heading));
  }
})();
