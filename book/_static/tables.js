// On a phone, book.css stacks the cells of a table of code, and each then shows its column's name.

document.addEventListener("DOMContentLoaded", () => {
  for (const cell of document.querySelectorAll("article table.table:has(thead) td")) {
    cell.dataset.column = cell.closest("table").rows[0].cells[cell.cellIndex].textContent.trim();
  }
});
