const board = document.getElementById("board");
const headings = [...board.tHead.rows[0].cells];
headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...board.tBodies[0].rows].sort((first, second) => {
    if (column === 0) return sign * first.cells[0].textContent.localeCompare(second.cells[0].textContent);
    const [a, b] = [first, second].map((row) => Number(row.cells[column].dataset.value));
    return isNaN(a) || isNaN(b) ? isNaN(a) - isNaN(b) : sign * (a - b); // empty cells go last
  });
  board.tBodies[0].append(...rows);
}));
