{% include "page.js" %}

const rows = new Map(all("#objects tbody tr").map((row) => [row.dataset.id, row]));
const labelOf = (id) => rows.get(id)?.querySelector("span").textContent;
const nameOf = (id) => `${labelOf(id)} ${id}`;
const figures = all("#frames figure");
const filters = byId("filters")?.elements;
const invitation = byId("status").textContent;
let picked = [];

function element(tag, text, parent) {
  const made = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  made.textContent = text;
  return made;
}

// A group is one stop for Tab, and the arrow keys move within it. Gives a function to renew that stop.
function rove(group, selector) {
  if (!group) return () => {};
  const items = all(selector, group);
  const shown = () => items.filter((item) => !item.closest("[hidden]"));
  const stopAt = (stop = shown()[0]) => items.forEach((item) => (item.tabIndex = item === stop ? 0 : -1));
  group.addEventListener("focusin", ({ target }) => items.includes(target) && stopAt(target));
  group.addEventListener("keydown", (event) => {
    const open = shown();
    const at = open.indexOf(event.target);
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: open.length - 1 };
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    open[moves[event.key]]?.focus();
  });
  stopAt();
  return () => stopAt(shown().find((item) => item.checked || item === document.activeElement));
}
const renewStops = [rove(byId("counts"), "button"), rove(byId("objects"), "input"), rove(byId("frames"), "figure")];

function pick(id, adds) {
  if (adds) picked = picked.includes(id) ? picked.filter((other) => other !== id) : [...picked, id];
  else picked = id === undefined || picked.join() === id ? [] : [id];
  refresh();
  describePicked();
  offerCorrection();
  // Only the table scrolls, so the plan stays where it is.
  const [row, table] = [rows.get(id), byId("objects")];
  const top = row && !row.hidden ? row.offsetTop - table.scrollTop : null;
  if (top !== null && (top < 30 || top > table.clientHeight - row.offsetHeight)) table.scrollTop += top - 80;
}

function refresh() {
  const count = document.querySelector("#counts [aria-pressed=true]")?.dataset;
  const counted = new Set(count?.ids.split(" "));
  const words = wordsOf(filters?.text.value ?? "");
  const isSought = Boolean(count || words.length);
  const fits = (id) =>
    (!count || counted.has(id) || labelOf(id) === count.name) &&
    words.every((word) => word === id || labelOf(id).toLowerCase().includes(word.replace(/(?<=...)e?s$/, "")));
  const states = new Map();
  for (const [id, row] of rows) {
    const isPicked = picked.includes(id);
    // A search finds doubtful objects too.
    const isOffered = words.length || filters.doubtful.checked || !row.matches(".doubtful");
    row.hidden = !(isPicked || (isOffered && fits(id)));
    row.querySelector("input").checked = isPicked;
    states.set(id, isPicked ? "picked" : !row.hidden ? null : row.matches(".doubtful") ? "absent" : "dimmed");
  }
  for (const part of all("[data-id]")) {
    for (const state of ["picked", "absent", "dimmed"]) part.classList.toggle(state, states.get(part.dataset.id) === state);
  }
  const listed = all("#objects tbody tr:not([hidden])").length;
  if (filters) byId("count").textContent = count?.says ?? `Showing ${listed} of ${rows.size}.`;

  const wanted = picked.length ? ".picked" : isSought ? "path:not(.absent, .dimmed)" : "img";
  for (const figure of figures) figure.hidden = !figure.querySelector(wanted);
  document.body.classList.toggle("picking", picked.length > 0);
  if (figures.length) {
    const share = `${figures.filter((figure) => !figure.hidden).length} of ${figures.length} frames`;
    const what = picked.length ? picked.map(nameOf).join(" or ") : "the listed objects";
    byId("shown").textContent = wanted === "img" ? "" : `${share} show ${what}.`;
  }
  renewStops.forEach((renew) => renew());
}

function describePicked() {
  const panel = byId("picked");
  const { unit } = panel.dataset;
  const sidesOf = (id) => all(".side", rows.get(id));
  const [first, second] = picked;
  const sides = first && !second ? sidesOf(first).map((side) => side.firstChild.textContent).join(" × ") : "";
  const size = sides && `: ${sides.includes("≥") ? "" : "about "}${sides}${unit}`;
  byId("status").textContent = first ? picked.map(nameOf).join(", ") + size : invitation;
  for (const part of [panel, byId("all"), byId("details")]) part.hidden = !first;

  panel.replaceChildren();
  for (const id of picked) {
    element("h2", nameOf(id), panel);
    const list = element("dl", "", panel);
    for (const side of sidesOf(id)) {
      element("dt", all("#objects th")[side.cellIndex].textContent, list);
      element("dd", side.firstChild.textContent + unit + (side.title && ` (${side.title})`), list);
    }
    element("dt", "Score", list);
    element("dd", `${rows.get(id).lastElementChild.textContent}, the chance that it is real and rightly named`, list);
  }
  // A picked object is named on the plan even where there was no room for its number.
  for (const plan of all("svg.plan")) {
    const tags = plan.querySelector(".tags");
    tags.replaceChildren();
    for (const id of picked.filter((id) => !plan.querySelector(`text.name[data-id="${id}"]`))) {
      const [x, y] = turned(rows.get(id).dataset.at.split(","), plan.dataset.turn);
      const tag = element("text", nameOf(id), tags);
      tag.setAttribute("x", (x - plan.dataset.x) * plan.dataset.scale);
      tag.setAttribute("y", (plan.dataset.y - y) * plan.dataset.scale);
    }
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const id = target.closest("[data-id]")?.dataset.id;
  // A label passes its click on to its box.
  if (!rows.has(id) || target.matches("label") || target.closest("#frames")) return;
  pick(id, target.matches("input") || event.shiftKey || event.ctrlKey || event.metaKey);
  if (target.closest("tr")) rows.get(id).querySelector("input").focus({ preventScroll: true });
});
byId("all").addEventListener("click", () => pick());
byId("details").addEventListener("click", () => {
  const map = byId("map").getBoundingClientRect();
  const panel = byId("picked").getBoundingClientRect();
  scrollBy(0, panel.top - (panel.left < map.right ? map.height : 0) - 8);
});
byId("filters")?.addEventListener("input", () => pressCount(null));
byId("counts")?.addEventListener("click", ({ target }) => {
  if (!target.closest("button")) return;
  if (filters) filters.text.value = "";
  pressCount(target.closest("[aria-pressed=false]"));
});
function pressCount(pressed) {
  for (const button of all("#counts button")) button.setAttribute("aria-pressed", button === pressed);
  refresh();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (byId("enlarged")?.open) return;
  if (key === "Enter" && target.closest("tr[data-id]")) pick(target.closest("tr").dataset.id);
  if (["Enter", "ArrowDown"].includes(key) && target === filters?.text) {
    event.preventDefault();
    document.querySelector("#objects tr:not([hidden]) input")?.focus();
  }
  if (key !== "Escape") return;
  // The picks go first, and the filter at a second press.
  event.preventDefault();
  if (picked.length) return pick();
  if (filters) filters.text.value = "";
  pressCount(null);
});

function turned([x, y], turn) {
  return [x * Math.cos(turn) + y * Math.sin(turn), y * Math.cos(turn) - x * Math.sin(turn)];
}

function placeOf(event) {
  const plan = event.currentTarget;
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(plan.getScreenCTM().inverse());
  const { x, y, scale, turn } = plan.dataset;
  return turned([+x + at.x / scale, y - at.y / scale], -turn).map((value) => value.toFixed(2)).join(",");
}
for (const plan of all("svg.plan")) {
  for (const kind of ["pointermove", "pointerdown"]) {
    plan.addEventListener(kind, (event) => (byId("place").textContent = `Pointer at ${placeOf(event)}`));
  }
}
for (const shape of all("polygon[data-id], #frames path")) element("title", nameOf(shape.dataset.id), shape);

{% include "frames.js" %}

{% include "correct.js" %}

refresh();
offerCorrection();
