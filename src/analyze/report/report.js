"use strict";
// Sorts a table by the heading that is clicked: numbers with the greatest first, and texts from A.
for (const heading of document.querySelectorAll("table.sortable th")) {
  const isText = heading.classList.contains("t");
  const sort = () => {
    const before = heading.getAttribute("aria-sort");
    const ascends = before === null ? isText : before === "descending";
    const body = heading.closest("table").tBodies[0];
    const compare = (rowA, rowB) => {
      const [a, b] = [rowA, rowB].map((row) => row.cells[heading.cellIndex]);
      return isText ? a.textContent.localeCompare(b.textContent, "en", { numeric: true }) : a.dataset.v - b.dataset.v;
    };
    body.append(...[...body.rows].sort((a, b) => (ascends ? compare(a, b) : compare(b, a))));
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
  };
  heading.tabIndex = 0;
  heading.addEventListener("click", sort);
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sort());
}
