const MOST_ZOOM = 12;
const DRAG_PIXELS = 5;
const pointers = new Map();
let dragged = 0;
// The middle of the view, as shares of the plan.
let view = { zoom: 1, x: 0.5, y: 0.5 };

function turned([x, y], turn) {
  return [x * Math.cos(turn) + y * Math.sin(turn), y * Math.cos(turn) - x * Math.sin(turn)];
}

const pointOn = (plan, { clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(plan.getScreenCTM().inverse());

function placeOf(plan, event) {
  const at = pointOn(plan, event);
  const { x, y, scale, turn } = plan.dataset;
  return turned([+x + at.x / scale, y - at.y / scale], -turn).map((value) => value.toFixed(2)).join(",");
}

// A picked object is named on the plan even where there was no room for its number.
function tagPicked() {
  for (const plan of all("svg.plan")) {
    const tags = plan.querySelector(".tags");
    tags.replaceChildren();
    for (const id of picked.filter((id) => !plan.querySelector(`text.name[data-id="${id}"]`))) {
      const [x, y] = turned(rows.get(id).dataset.at.split(","), plan.dataset.turn);
      const tag = element("text", nameOf(id), tags);
      tag.setAttribute("x", (x - plan.dataset.x) * plan.dataset.scale);
      tag.setAttribute("y", (plan.dataset.y - y) * plan.dataset.scale);
      tag.style.setProperty("--pick", colourOf(id));
    }
  }
}

function showView({ zoom, x, y } = view) {
  const within = (share) => Math.min(Math.max(share, 0.5 / zoom), 1 - 0.5 / zoom);
  view = { zoom, x: within(x), y: within(y) };
  for (const plan of all("svg.plan")) {
    const { width, height } = plan.dataset;
    const box = [(view.x - 0.5 / zoom) * width, (view.y - 0.5 / zoom) * height, width / zoom, height / zoom];
    plan.setAttribute("viewBox", box.join(" "));
    plan.style.setProperty("--zoom", zoom);
    plan.classList.toggle("zoomed", zoom > 1);
  }
}

function sharesAt(plan, event) {
  const at = pointOn(plan, event);
  return { x: at.x / plan.dataset.width, y: at.y / plan.dataset.height };
}

// The place `around` stays where it is on the screen.
function zoomBy(factor, around = view) {
  const zoom = Math.min(Math.max(view.zoom * factor, 1), MOST_ZOOM);
  const kept = (axis) => around[axis] + ((view[axis] - around[axis]) * view.zoom) / zoom;
  showView({ zoom, x: kept("x"), y: kept("y") });
}

function centreOnPicked() {
  const plan = all("svg.plan").find((one) => one.checkVisibility());
  const box = plan.querySelector(`polygon[data-id="${picked[0]}"]`)?.getBBox();
  const centre = box && { x: (box.x + box.width / 2) / plan.dataset.width, y: (box.y + box.height / 2) / plan.dataset.height };
  showView({ ...view, ...centre });
}

on("click", "[data-zoom]", (_, button) => {
  zoomBy(+button.dataset.zoom);
  centreOnPicked();
});
const turnWheel = (event, plan) => {
  // With the whole plan in view, the wheel goes on down the page.
  if (view.zoom === 1 && event.deltaY >= 0) return;
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 300), sharesAt(plan, event));
};
on("wheel", "svg.plan", turnWheel, { passive: false });

on("pointerdown", "svg.plan", (event, plan) => {
  dragged = 0;
  pointers.set(event.pointerId, event);
  byId("place").textContent = `Pointer at ${placeOf(plan, event)}`;
});
on("pointermove", "svg.plan", (event, plan) => {
  byId("place").textContent = `Pointer at ${placeOf(plan, event)}`;
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  const other = [...pointers.values()].find((one) => one !== before);
  const [from, to] = [sharesAt(plan, before), sharesAt(plan, event)];
  if (other) zoomBy(apart(event, other) / apart(before, other) || 1, sharesAt(plan, other));
  else showView({ ...view, x: view.x + from.x - to.x, y: view.y + from.y - to.y });
  dragged += view.zoom > 1 ? apart(event, before) : 0;
  pointers.set(event.pointerId, event);
});
for (const kind of ["pointerup", "pointercancel"]) document.addEventListener(kind, ({ pointerId }) => pointers.delete(pointerId));

on("click", "svg.plan", (event, plan) => {
  const id = event.target.dataset.id;
  if (dragged > DRAG_PIXELS) return;
  if (isReviewing()) return rows.has(id) && chooseWhole(id);
  if (wantsPlace()) return takePlace(placeOf(plan, event));
  if (rows.has(id)) pick(id, event.shiftKey || event.ctrlKey || event.metaKey);
});
