const VIEWS_SHOWN = 6;
// Of the longer side of an object's outline, and at least this many pixels.
const [CROP, LEAST_CROP] = [1.6, 200];
let review = null;

const isReviewing = () => review !== null;
const wholeOf = (id) => [review.whole, ...rows.get(id).dataset.wholes.split(" ")].find((one) => rows.has(one) && one !== id && !isGone(one));
const namesFor = (id) => rows.get(id).dataset.names.split("\n").filter(Boolean);

// The picked objects, or those sought, or else all that nobody has vouched for.
function startReview() {
  const fits = soughtTest() ?? ((id) => !rows.get(id).dataset.vouched);
  const isDoubtful = (id) => rows.get(id).matches(".doubtful");
  const order = (id) => (isDoubtful(id) ? -scoreOf(id) : +scoreOf(id));
  const open = [...rows.keys()].filter((id) => !isGone(id) && fits(id));
  const queue = picked.length > 1 ? picked : [...new Set([...picked, ...open.sort((a, b) => order(a) - order(b))])];
  if (!queue.length) return (byId("count").textContent = "Nothing is left to review.");
  review = { queue, at: 0 };
  switchPanels();
  byId("review-last").textContent = "";
  goTo(0);
  bringBelowMap(byId("review"));
}

function endReview() {
  review = null;
  switchPanels();
  pickAll([]);
  byId("start-review").focus();
  desk.settle();
}

function switchPanels() {
  byId("review").hidden = !review;
  byId("browsing").hidden = Boolean(review);
  document.body.classList.toggle("reviewing", Boolean(review));
}

// Past the last object it stays open, so that the last decision can still be undone.
function goTo(at, step = 1) {
  const { queue } = review;
  while (queue[at] && isGone(queue[at])) at += step;
  if (at >= 0) Object.assign(review, { at: Math.min(at, queue.length), whole: null });
  showReviewed();
}

function chooseWhole(id) {
  review.whole = id;
  showReviewed();
}

function showReviewed() {
  const id = review.queue[review.at];
  const whole = id && wholeOf(id);
  pickAll([id, whole].filter(Boolean));
  centreOnPicked();
  byId("review-title").textContent = id ? `${nameOf(id)}?` : "That was the last one.";
  const size = id && lengthsOf(id).join(" × ") + byId("picked").dataset.unit;
  byId("review-count").textContent = id ? `${size}, score ${scoreOf(id)}. ${review.at + 1} of ${review.queue.length}` : "";
  byId("review-title").style.color = colourOf(id);
  byId("review-whole").textContent = whole ? nameOf(whole) : "…";
  byId("review-whole").style.color = colourOf(whole);
  const canBePressed = { c: id, d: id, r: id, m: whole, u: pending.length };
  for (const [key, can] of Object.entries(canBePressed)) document.querySelector(`[data-key=${key}]`).disabled = !can;

  byId("review-names").replaceChildren();
  (id ? namesFor(id) : []).forEach((name, place) => {
    const button = element("button", "", byId("review-names"));
    button.dataset.key = element("kbd", place + 1, button).textContent;
    button.append(` ${name}`);
  });
  byId("review-name").hidden = true;
  showCrops(id);
  byId("review").focus({ preventScroll: true });
}

// The views that show most of it, each cut to the object and what lies around it.
function showCrops(id) {
  const boxOf = (path) => path.dataset.box.split(" ").map(Number);
  const areaOf = ([left, top, right, bottom]) => (right - left) * (bottom - top);
  const paths = all(`#frames path[data-id="${id}"]`).sort((a, b) => areaOf(boxOf(b)) - areaOf(boxOf(a)));
  byId("review-views").replaceChildren();
  for (const path of paths.slice(0, VIEWS_SHOWN)) {
    const [left, top, right, bottom] = boxOf(path);
    const picture = path.closest("figure").querySelector("img");
    const [width, height] = ["width", "height"].map((name) => +picture.getAttribute(name));
    const side = Math.min(Math.max(CROP * (right - left), CROP * (bottom - top), LEAST_CROP), Math.max(width, height));
    const start = (middle, whole) => (side > whole ? (whole - side) / 2 : Math.min(Math.max(middle - side / 2, 0), whole - side));
    const crop = byId("review-views").appendChild(path.ownerSVGElement.cloneNode());
    crop.setAttribute("viewBox", [start((left + right) / 2, width), start((top + bottom) / 2, height), side, side].join(" "));
    element("image", "", crop).setAttribute("href", picture.src);
    crop.append(...all("path.picked", path.parentNode).map((one) => one.cloneNode(true)));
  }
}

function decide(correction, said) {
  make({ ...correction, reviewed: review.queue[review.at] });
  byId("review-last").textContent = said;
  goTo(review.at + 1);
}

function renameReviewed(label) {
  const id = review.queue[review.at];
  decide(correctionOf("rename", [id], { label }), label === labelOf(id) ? `Confirmed ${nameOf(id)}.` : `Renamed ${nameOf(id)} to ${label}.`);
}

function press(key) {
  const id = review.queue[review.at];
  if (key === "Escape") return endReview();
  if (key === "ArrowLeft") return goTo(review.at - 1, -1);
  if (key === "ArrowRight") return goTo(review.at + 1);
  if (key === "u" && pending.length) {
    const place = review.queue.indexOf(undoLast().reviewed);
    byId("review-last").textContent = "Undone.";
    return goTo(place < 0 ? review.at : place);
  }
  if (!id) return;
  if (key === "c") renameReviewed(labelOf(id));
  if (key === "d") decide(correctionOf("drop", [id]), `Dropped ${nameOf(id)}.`);
  if (key === "m" && wholeOf(id)) decide(correctionOf("merge", [wholeOf(id), id]), `Merged ${nameOf(id)} into ${nameOf(wholeOf(id))}.`);
  if (/^[1-9]$/.test(key) && namesFor(id)[key - 1]) renameReviewed(namesFor(id)[key - 1]);
  if (key === "r") {
    byId("review-name").hidden = false;
    byId("review-name").reset();
    byId("review-name").elements.label.focus();
  }
}

function reviewKey(event) {
  const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.target.matches("input")) return key === "Escape" && showReviewed();
  // A key that is held down would decide on objects that nobody has seen.
  if (event.ctrlKey || event.metaKey || event.altKey || (event.repeat && !key.startsWith("Arrow"))) return;
  if (!all("#review [data-key]").some((button) => button.dataset.key === key)) return;
  event.preventDefault();
  press(key);
}

on("click", "#start-review", startReview);
on("click", "#review [data-key]", (_, button) => press(button.dataset.key));
on("submit", "#review-name", (_, form) => {
  const label = tidyLabel(form.elements.label.value);
  if (isLabel(label)) renameReviewed(label);
});
