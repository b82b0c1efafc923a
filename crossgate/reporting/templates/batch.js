{% include "page.js" %}

const PAGE = 100;
const [form, rows, more, count] = ["filters", "rows", "more", "count"].map(byId);
// Inside a template, the rows that are not shown cost no layout.
const items = [...byId("items").content.children];
const plans = byId("plans").content.children;
const searched = (item) => all("summary > *, dd:not(.unsearched)", item).map((part) => part.textContent);
const texts = items.map((item) => [item.dataset.task, item.dataset.cause, ...searched(item)].join(" ").toLowerCase());
let matches = [];

function showUpTo(number) {
  for (const item of matches.slice(rows.children.length, number)) {
    const drawing = rows.appendChild(item.cloneNode(true)).querySelector("[data-plan]");
    drawing?.prepend(...plans[drawing.dataset.plan].cloneNode(true).children);
  }
  more.hidden = rows.children.length === matches.length;
  count.textContent = matches.length ? `Showing ${rows.children.length} of ${matches.length}.` : "No question fits these filters.";
}

function filter(number = PAGE) {
  const { text, wrong } = form.elements;
  const words = wordsOf(text.value);
  const fits = (item, name) => ["", item.dataset[name]].includes(form.elements[name].value);
  const ofAnyCause = items.filter(
    (item, place) =>
      ["task", "route"].every((name) => fits(item, name)) &&
      (!wrong.checked || item.dataset.wrong) &&
      words.every((word) => texts[place].includes(word)),
  );
  matches = ofAnyCause.filter((item) => fits(item, "cause"));
  countCauses(ofAnyCause);
  rows.replaceChildren();
  showUpTo(number);
}

function countCauses(among) {
  const groups = Map.groupBy(among.filter((item) => item.dataset.cause), (item) => item.dataset.cause);
  const table = byId("causes").tBodies[0];
  table.replaceChildren();
  for (const [cause, own] of [...groups].sort((a, b) => b[1].length - a[1].length)) {
    const row = element("tr", "", table);
    element("td", cause, row).className = "text";
    element("td", own.length, row);
  }
  const scope = among.length < items.length ? ` among the ${among.length} questions that fit the filters` : "";
  byId("scope").textContent = groups.size ? scope && `These are${scope}.` : `None is on record${scope}.`;
}

// The address holds the filters, so that a link, a reload and Back all show the same rows.
function remember() {
  const address = new URL(location);
  address.hash = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState({ shown: Math.max(rows.children.length, PAGE) }, "", address);
}

form.addEventListener("input", () => {
  filter();
  remember();
});
more.addEventListener("click", () => {
  const before = rows.children.length;
  showUpTo(before + PAGE);
  remember();
  rows.children[before].firstElementChild.focus();
});

function follow() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) {
    if (field.type === "checkbox") field.checked = given.has(field.name) && !field.parentElement.hidden;
    else field.value = given.get(field.name) ?? "";
    // The page may have been written again without that choice.
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  filter(history.state?.shown);
}
addEventListener("hashchange", follow);
follow();
