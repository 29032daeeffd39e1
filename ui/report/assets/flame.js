// Zooming and searching in the flame graphs of ui/report/flame_graph.c. Names are only ever handled as text.
"use strict";

(function () {
	const CHARACTER_PIXELS = 7.3;
	const NARROWEST_PIXELS = 0.3;

	// The boxes come with each parent before its children. A box's descendants are those up to `end`.
	function readBoxes(graph) {
		const boxes = [];
		const path = [];

		for (const element of graph.children) {
			const lines = element.firstElementChild.textContent.split("\n");
			const top = Number(element.getAttribute("y"));

			while (path.length && path[path.length - 1].top >= top)
				path.pop();
			const box = {
				element, top, name: lines[0], description: lines[0] + ": " + lines.slice(1).join(", "),
				index: boxes.length, bottom: top + Number(element.getAttribute("height")),
				left: parseFloat(element.getAttribute("x")), width: parseFloat(element.getAttribute("width")),
			};

			boxes.push(box);
			path.push(box);
			for (const caller of path)
				caller.end = boxes.length;
		}
		return boxes;
	}

	// A name that is too long loses its arguments and its scopes before it is cut.
	function fit(name, pixels) {
		const room = Math.floor((pixels - 5) / CHARACTER_PIXELS);
		let label = name;

		for (let before = ""; label.length > room && label !== before;) {
			before = label;
			label = label.replace(/(?<=[\w>])(<[^<>]*>|\([^()]*\))/g, "");
		}
		while (label.length > room && label.includes("::"))
			label = label.slice(label.indexOf("::") + 2);
		return label.length <= room ? label : room < 3 ? "" : [...label].slice(0, room - 1).join("") + "\u2026";
	}

	function setUp(container) {
		const graph = container.querySelector(".flame");
		const [field, button, status] = container.querySelector(".flame-controls").children;
		const boxes = readBoxes(graph);
		const byElement = new Map(boxes.map(box => [box.element, box]));
		const isFile = container instanceof SVGElement;
		let zoomed = boxes[0];
		let restingStatus = "";

		function layOut() {
			const pixels = (isFile ? document.documentElement : container).getBoundingClientRect().width;
			let height = 0;

			for (const box of boxes) {
				const isCaller = box.index < zoomed.index && box.end > zoomed.index;
				const width = isCaller ? 1 : box.width / zoomed.width;
				const isInside = box.index >= zoomed.index && box.index < zoomed.end;
				const isShown = isCaller || (isInside && width * pixels >= NARROWEST_PIXELS);

				box.element.style.display = isShown ? "" : "none";
				if (!isShown)
					continue;
				box.element.classList.toggle("caller", isCaller);
				box.element.setAttribute("x", (isCaller ? 0 : 100 * (box.left - zoomed.left) / zoomed.width) + "%");
				box.element.setAttribute("width", 100 * width + "%");
				box.element.lastElementChild.textContent = fit(box.name, width * pixels);
				height = Math.max(height, box.bottom);
			}
			graph.setAttribute("height", height);
			if (isFile)
				document.documentElement.setAttribute("height", Number(graph.getAttribute("y")) + height + 10);
			button.disabled = zoomed === boxes[0];
		}

		function search() {
			const sought = field.value.trim().toLowerCase();
			let percent = 0;
			let countedUpTo = 0;

			for (const box of boxes) {
				const isMatch = sought !== "" && box.index > 0 && box.name.toLowerCase().includes(sought);

				box.element.classList.toggle("match", isMatch);
				if (isMatch && box.index >= countedUpTo) {
					percent += box.width;
					countedUpTo = box.end;
				}
			}
			graph.classList.toggle("searched", sought !== "");
			restingStatus = sought === "" ? "Click a box to zoom to it."
				: (graph.classList.contains("partial") ? "at least " : "") + percent.toFixed(1) + "% match";
			status.textContent = restingStatus;
		}

		function zoom(box) {
			zoomed = box;
			layOut();
		}

		const boxAt = event => byElement.get(event.target.closest("svg"));

		graph.addEventListener("click", event => zoom(boxAt(event) || zoomed));
		graph.addEventListener("mouseover", event => {
			status.textContent = boxAt(event) ? boxAt(event).description : restingStatus;
		});
		graph.addEventListener("mouseleave", () => { status.textContent = restingStatus; });
		field.addEventListener("input", search);
		button.addEventListener("click", () => zoom(boxes[0]));
		window.addEventListener("resize", layOut);
		window.addEventListener("keydown", event => event.key === "Escape" && zoom(boxes[0]));
		container.classList.add("interactive");
		search();
		layOut();
	}

	for (const container of document.querySelectorAll(".flame-graph"))
		if (container.querySelector(".flame > svg"))
			setUp(container);
})();
