// Sorts the tables of ui/report/formats/html.c by the column whose title is clicked.
"use strict";

(function () {
	// A cell without a value comes last in either direction, since unknown is not 0.
	function sort(table, title) {
		const column = title.cellIndex;
		const rows = [...table.tBodies[0].rows];
		const hasNumbers = rows.some(row => "value" in row.cells[column].dataset);
		const before = title.getAttribute("aria-sort");
		const ascends = before ? before === "descending" : !hasNumbers;
		const keyOf = cell => !hasNumbers ? cell.textContent.trim() || null
			: "value" in cell.dataset ? Number(cell.dataset.value) : null;

		rows.sort((first, second) => {
			const [a, b] = [keyOf(first.cells[column]), keyOf(second.cells[column])];

			if (a === null || b === null)
				return (a === null) - (b === null);
			return (hasNumbers ? a - b : a.localeCompare(b)) * (ascends ? 1 : -1);
		});
		for (const other of title.parentElement.cells)
			other.removeAttribute("aria-sort");
		title.setAttribute("aria-sort", ascends ? "ascending" : "descending");
		table.tBodies[0].append(...rows);
	}

	for (const title of document.querySelectorAll("th")) {
		title.tabIndex = 0;
		title.addEventListener("click", () => sort(title.closest("table"), title));
		title.addEventListener("keydown", event => event.key === "Enter" && title.click());
	}
})();
