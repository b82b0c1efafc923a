{% include "page.js" %}

const PICK_COLOURS = ["#e8590c", "#ae3ec9", "#099268", "#1098ad", "#d6336c", "#a67c00"];
const labelOf = (id) => rows.get(id)?.querySelector("span").textContent;
const nameOf = (id) => `${labelOf(id)} ${id}`;
const isGone = (id) => rows.get(id).matches(".gone");
const colourOf = (id) => PICK_COLOURS[picked.indexOf(id) % PICK_COLOURS.length] ?? "";
let [rows, figures, picked, renewStops] = [new Map(), [], [], []];
let filters, invitation;

// It runs again whenever the server has sent the room anew.
function setUpRoom() {
  rows = new Map(all("#objects tbody tr").map((row) => [row.dataset.id, row]));
  figures = all("#frames figure");
  filters = byId("filters")?.elements;
  invitation = byId("status").textContent;
  renewStops = [rove(byId("counts"), "button"), rove(byId("objects"), "input"), rove(byId("frames"), "figure")];
  for (const shape of all("polygon[data-id], #frames path")) element("title", nameOf(shape.dataset.id), shape);
  pending = [];
  pickAll(picked.filter((id) => rows.has(id)));
}

// A group is one stop for Tab, and the arrow keys move within it. Gives a function to renew that stop.
function rove(group, selector) {
  if (!group) return () => {};
  const items = all(selector, group);
  const shown = () => items.filter((item) => !item.closest("tr, figure")?.hidden);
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

function pickAll(ids) {
  picked = ids;
  for (const layer of all("svg.plan .answer")) layer.replaceChildren();
  refresh();
  describePicked();
  offerCorrection();
}

function pick(id, adds) {
  if (adds) pickAll(picked.includes(id) ? picked.filter((other) => other !== id) : [...picked, id]);
  else pickAll(picked.join() === id ? [] : [id]);
  // Only the table scrolls, so the plan stays where it is.
  const [row, table] = [rows.get(id), byId("objects")];
  const top = row.hidden ? null : row.offsetTop - table.scrollTop;
  if (top !== null && (top < 30 || top > table.clientHeight - row.offsetHeight)) table.scrollTop += top - 80;
}

// Null if nothing is sought.
function soughtTest() {
  const count = document.querySelector("#counts [aria-pressed=true]")?.dataset;
  const counted = new Set(count?.ids.split(" "));
  const words = wordsOf(filters?.text.value ?? "");
  const fits = (id) =>
    (!count || counted.has(id) || labelOf(id) === count.name) &&
    words.every((word) => word === id || labelOf(id).toLowerCase().includes(word));
  return count || words.length ? fits : null;
}

function refresh() {
  const fits = soughtTest();
  const states = new Map();
  for (const [id, row] of rows) {
    const isPicked = picked.includes(id);
    // A search finds doubtful objects too.
    const isOffered = filters.text.value || filters.doubtful.checked || !row.matches(".doubtful");
    row.hidden = !(isPicked || (isOffered && (!fits || fits(id))));
    row.querySelector("input").checked = isPicked;
    const isAbsent = isGone(id) || (row.hidden && row.matches(".doubtful"));
    states.set(id, isPicked ? "picked" : isAbsent ? "absent" : row.hidden ? "dimmed" : null);
  }
  for (const part of all("[data-id]")) {
    for (const state of ["picked", "absent", "dimmed"]) part.classList.toggle(state, states.get(part.dataset.id) === state);
    part.style.setProperty("--pick", colourOf(part.dataset.id));
  }
  const says = document.querySelector("#counts [aria-pressed=true]")?.dataset.says;
  if (filters) byId("count").textContent = says ?? `Showing ${all("#objects tbody tr:not([hidden])").length} of ${rows.size}.`;

  const wanted = picked.length ? ".picked" : fits ? "path:not(.absent, .dimmed)" : "img";
  for (const figure of figures) figure.hidden = !figure.querySelector(wanted);
  document.body.classList.toggle("picking", picked.length > 0);
  if (figures.length) {
    const share = `${figures.filter((figure) => !figure.hidden).length} of ${figures.length} frames`;
    const what = picked.length ? picked.map(nameOf).join(" or ") : "the listed objects";
    byId("shown").textContent = wanted === "img" ? "" : `${share} show ${what}.`;
  }
  renewStops.forEach((renew) => renew());
}

const sidesOf = (id) => all(".side", rows.get(id));
const lengthsOf = (id) => sidesOf(id).map((side) => side.firstChild.textContent);
const scoreOf = (id) => rows.get(id).lastElementChild.textContent;

function describePicked() {
  const panel = byId("picked");
  const { unit } = panel.dataset;
  const [first, second] = picked;
  const sides = first && !second ? lengthsOf(first).join(" × ") : "";
  const size = sides && `: ${sides.includes("≥") ? "" : "about "}${sides}${unit}`;
  byId("status").textContent = first ? picked.map(nameOf).join(", ") + size : invitation;
  for (const part of [panel, byId("all"), byId("details")]) part.hidden = !first || isReviewing();

  panel.replaceChildren();
  for (const id of picked) {
    element("h2", nameOf(id), panel).style.color = colourOf(id);
    const list = element("dl", "", panel);
    for (const side of sidesOf(id)) {
      element("dt", all("#objects th")[side.cellIndex].textContent, list);
      element("dd", side.firstChild.textContent + unit + (side.title && ` (${side.title})`), list);
    }
    element("dt", "Score", list);
    element("dd", `${scoreOf(id)}, the chance that it is real and rightly named`, list);
  }
  tagPicked();
}

function pressCount(pressed) {
  for (const button of all("#counts button")) button.setAttribute("aria-pressed", button === pressed);
  refresh();
}

on("click", "#objects [data-id], dialog [data-id]", (event, { dataset: { id } }) => {
  const { target } = event;
  // A label passes its click on to its box.
  if (target.matches("label")) return;
  pick(id, target.matches("input") || event.shiftKey || event.ctrlKey || event.metaKey);
  if (target.closest("tr")) rows.get(id).querySelector("input").focus({ preventScroll: true });
});
on("click", "#all", () => pickAll([]));
on("click", "#details", () => bringBelowMap(byId("picked")));
on("input", "#filters", () => pressCount(null));
on("click", "#counts button", (_, button) => {
  if (filters) filters.text.value = "";
  pressCount(button.closest("[aria-pressed=false]"));
});

function bringBelowMap(part) {
  const [map, own] = [byId("map"), part].map((one) => one.getBoundingClientRect());
  scrollBy(0, own.top - (own.left < map.right ? map.height : 0) - 8);
}

// On a phone the plan lies over the page, and a browser scrolls the focus no further than under it.
on("focusin", "#side", ({ target }) =>
  requestAnimationFrame(() => {
    if (target !== document.activeElement) return;
    const [map, own] = [byId("map"), target].map((one) => one.getBoundingClientRect());
    if (own.left < map.right && own.top < map.bottom && !target.closest("dialog")) bringBelowMap(target);
  }),
);

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!byId("room") || byId("enlarged")?.open) return;
  if (isReviewing()) return reviewKey(event);
  if (key === "Enter" && target.closest("tr[data-id]")) pick(target.closest("tr").dataset.id);
  if (["Enter", "ArrowDown"].includes(key) && target === filters?.text) {
    event.preventDefault();
    document.querySelector("#objects tr:not([hidden]) input")?.focus();
  }
  if (key !== "Escape") return;
  // The picks go first, and the filter at a second press.
  event.preventDefault();
  if (picked.length) return pickAll([]);
  if (filters) filters.text.value = "";
  pressCount(null);
});

{% include "plan.js" %}

{% include "frames.js" %}

{% include "correct.js" %}

{% include "review.js" %}
