const PAGE = 100;
const [form, rows, more, count] = ["filters", "rows", "more", "count"].map((id) => document.getElementById(id));
// Inside a template, the rows that are not shown cost no layout.
const items = [...document.getElementById("items").content.children];
const plans = document.getElementById("plans").content.children;
const texts = items.map((item) => item.firstElementChild.textContent.toLowerCase());
let matches = [];

function showMore() {
  for (const item of matches.slice(rows.children.length, rows.children.length + PAGE)) {
    const drawing = rows.appendChild(item.cloneNode(true)).querySelector("[data-plan]");
    drawing?.prepend(...plans[drawing.dataset.plan].cloneNode(true).children);
  }
  more.hidden = rows.children.length === matches.length;
  count.textContent = `Showing ${rows.children.length} of ${matches.length}.`;
}

function filter() {
  const { text, wrong } = form.elements;
  const wanted = text.value.trim().toLowerCase();
  const fits = (item, name) => ["", item.dataset[name]].includes(form.elements[name].value);
  matches = items.filter(
    (item, place) =>
      ["task", "route", "cause"].every((name) => fits(item, name)) &&
      (!wrong.checked || item.dataset.wrong) &&
      texts[place].includes(wanted),
  );
  rows.replaceChildren();
  showMore();
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
filter();
