let source = null;

function enlarge(figure) {
  const enlarged = byId("enlarged");
  const { width, height } = figure.querySelector("img").attributes;
  source = figure;
  enlarged.style.setProperty("--aspect", width.value / height.value);
  enlarged.querySelector("figure").replaceChildren(...figure.cloneNode(true).children);
  if (enlarged.open) return;
  enlarged.showModal();
  enlarged.querySelector(".close").focus();
}

function leaf(step) {
  const shown = figures.filter((figure) => !figure.hidden);
  if (shown.length) enlarge(shown.at((shown.indexOf(source) + step) % shown.length));
}

on("click", "#frames figure", (_, figure) => enlarge(figure));
on("keydown", "#frames figure", (event, figure) => {
  if (!["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  enlarge(figure);
});
on("click", "#enlarged", ({ target }, enlarged) => {
  if (target.dataset.step) leaf(+target.dataset.step);
  else if (target === enlarged || target.matches(".close, path")) enlarged.close();
});
on("keydown", "#enlarged", ({ key }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step) leaf(step);
});
