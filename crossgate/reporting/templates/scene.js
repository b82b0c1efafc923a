const frames = document.getElementById("frames");
const shown = document.getElementById("shown");
const invitation = shown?.textContent;
let picked = null;

function pick(id) {
  picked = id === picked ? null : id;
  for (const part of document.querySelectorAll("[data-id]")) {
    part.classList.toggle("picked", part.dataset.id === picked);
  }
  const row = document.querySelector("tr.picked");
  const table = document.getElementById("objects");
  const top = row ? row.offsetTop - table.scrollTop : 0;
  if (row && (top < 30 || top > table.clientHeight - 30)) table.scrollTop += top - 100;
  if (!frames) return;

  for (const figure of frames.children) figure.hidden = !!row && !figure.querySelector(".picked");
  const count = frames.querySelectorAll("figure:not([hidden])").length;
  frames.classList.toggle("filtered", !!row);
  document.getElementById("all").hidden = !row;
  const name = row && `${row.querySelector("span").textContent} ${picked}`;
  shown.textContent = row ? `${count} of these frames show ${name}.` : invitation;
  // Just far enough to show the first of them, so that most of the plan stays in view.
  if (row) frames.querySelector("figure:not([hidden])")?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const part = event.target.closest("[data-id]");
  if (part || event.target.id === "all") pick(part ? part.dataset.id : picked);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.dataset.id) pick(event.target.dataset.id);
});

for (const plan of document.querySelectorAll("svg.plan")) {
  for (const kind of ["pointermove", "pointerdown"]) {
    plan.addEventListener(kind, (event) => {
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(plan.getScreenCTM().inverse());
      const { x, y, scale } = plan.dataset;
      const place = [+x + at.x / scale, y - at.y / scale].map((value) => value.toFixed(2));
      document.getElementById("place").textContent = `Pointer at ${place.join(",")}`;
    });
  }
}
for (const outline of frames?.querySelectorAll("path") ?? []) {
  const name = document.querySelector(`tr[data-id="${outline.dataset.id}"] span`)?.textContent;
  const title = outline.appendChild(document.createElementNS(outline.namespaceURI, "title"));
  title.textContent = `${name} ${outline.dataset.id}`;
}
