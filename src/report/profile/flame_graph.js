// Hover, zoom and search. Names are read from the document and go back into it only as text.
"use strict";

const SEARCH_WIDTH = 220;

const svg = document.documentElement;
const [container, header, footer, details, matched, reset] = [
  "boxes",
  "header",
  "footer",
  "details",
  "matched",
  "reset",
].map((id) => document.getElementById(id));
const [margin, indent, characterWidth, minLabelLength] = [
  "margin",
  "indent",
  "characterWidth",
  "minLabelLength",
].map((key) => Number(container.dataset[key]));

// Each comes before its children, and those from left to right.
const boxes = new Map(Array.from(container.children, (element) => [element, readBox(element)]));
const [root] = boxes.values();
const searchFrame = document.createElementNS(svg.namespaceURI, "foreignObject");
const searchField = document.createElementNS("http://www.w3.org/1999/xhtml", "input");
let zoomed = root;

function readBox(element) {
  const [title, rect, label] = element.children;
  const description = title.textContent;
  const start = Number(element.dataset.start);
  return {
    element,
    rect,
    label,
    description,
    name: description.slice(0, description.lastIndexOf(" (")),
    depth: Number(element.dataset.depth),
    start,
    end: start + Number(element.dataset.weight),
  };
}

function fit(name, width) {
  const room = Math.floor((width - 2 * indent) / characterWidth);
  if (room >= name.length) return name;
  return room >= minLabelLength ? name.slice(0, room - 1) + "\u2026" : "";
}

function draw() {
  const right = svg.getBoundingClientRect().width - margin;
  const scale = (right - margin) / (zoomed.end - zoomed.start);
  for (const box of boxes.values()) {
    const start = Math.max(box.start, zoomed.start);
    const width = (Math.min(box.end, zoomed.end) - start) * scale;
    const x = margin + (start - zoomed.start) * scale;
    box.element.classList.toggle("hidden", width <= 0);
    if (width <= 0) continue;
    box.element.classList.toggle("caller", box.depth < zoomed.depth);
    box.rect.setAttribute("x", x);
    box.rect.setAttribute("width", width);
    box.label.setAttribute("x", x + indent);
    box.label.textContent = fit(box.name, width);
  }
  reset.classList.toggle("hidden", zoomed === root);
  searchFrame.setAttribute("x", right - SEARCH_WIDTH);
  matched.setAttribute("x", right - SEARCH_WIDTH - margin);
}

// Deep stacks make a graph taller than the window.
function keepBarsInView() {
  const bottom = Math.min(svg.height.baseVal.value, window.scrollY + window.innerHeight);
  header.setAttribute("y", window.scrollY);
  footer.setAttribute("y", bottom - footer.height.baseVal.value);
}

function zoom(box) {
  zoomed = box;
  draw();
}

// A C++ name, pasted in, is seldom the regular expression that matches it.
function matcherFor(query) {
  const holdsQuery = (name) => name.toLowerCase().includes(query.toLowerCase());
  try {
    const pattern = new RegExp(query, "i");
    return (name) => holdsQuery(name) || pattern.test(name);
  } catch {
    return holdsQuery;
  }
}

function search(query) {
  const matches = matcherFor(query);
  let weight = 0;
  let countedUpTo = 0;
  for (const box of boxes.values()) {
    const isMatch = query !== "" && box !== root && matches(box.name);
    box.element.classList.toggle("match", isMatch);
    if (isMatch && box.start >= countedUpTo) {
      weight += box.end - box.start;
      countedUpTo = box.end;
    }
  }
  matched.textContent = query ? `Matched: ${((100 * weight) / root.end).toFixed(1)}%` : "";
}

function handleKey(event) {
  const wantsSearch = event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey));
  if (event.key === "Escape") {
    searchField.value = "";
    searchField.blur();
    search("");
    zoom(root);
  } else if (wantsSearch && event.target !== searchField) {
    event.preventDefault();
    searchField.focus();
  }
}

function start() {
  const boxAt = (event) => boxes.get(event.target.parentNode);

  searchField.placeholder = "Search";
  searchFrame.setAttribute("y", margin);
  searchFrame.setAttribute("width", SEARCH_WIDTH);
  searchFrame.setAttribute("height", 24);
  searchFrame.append(searchField);
  header.append(searchFrame);
  svg.removeAttribute("viewBox");
  svg.setAttribute("width", "100%");

  container.addEventListener("mouseover", (event) => {
    details.textContent = boxAt(event).description;
  });
  container.addEventListener("mouseout", () => (details.textContent = ""));
  container.addEventListener("click", (event) => zoom(boxAt(event)));
  reset.addEventListener("click", () => zoom(root));
  searchField.addEventListener("input", () => search(searchField.value));
  window.addEventListener("keydown", handleKey);
  window.addEventListener("resize", draw);
  window.addEventListener("resize", keepBarsInView);
  window.addEventListener("scroll", keepBarsInView);
  draw();
  window.scrollTo(0, svg.height.baseVal.value);
  keepBarsInView();
}

if (root) start();
