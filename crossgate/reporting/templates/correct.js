// The corrections made since the room was drawn. The page's own `desk` sends them or gathers them.
let pending = [];

const tidyLabel = (text) => text.trim().replace(/\s+/g, " ");
const isLabel = (label) => /^\P{C}+$/u.test(label) && !/^#?\d+$/.test(label);

// `words` follow the action in a command. `ids` and `label` say what the page should show of it.
function correctionOf(action, ids, { label, options = {}, suffix = "" } = {}) {
  const objects = ids.map((id) => (labelOf(id) === rows.get(id).dataset.label ? rows.get(id).dataset.word : id) + suffix);
  const words = action === "rename" ? [...objects, label] : label ? [label, ...objects] : objects;
  return { action, words, options, ids, label };
}

function make(correction) {
  pending.push(correction);
  showPending();
  desk.make(correction);
}

function undoLast() {
  const correction = pending.pop();
  showPending();
  if (correction) desk.undo(correction);
  return correction;
}

function showPending() {
  for (const row of rows.values()) {
    row.querySelector("span").textContent = row.dataset.label;
    row.classList.remove("gone");
  }
  for (const { action, ids, label } of pending) {
    const gone = { drop: ids, merge: ids.slice(1) }[action] ?? [];
    for (const id of gone) rows.get(id).classList.add("gone");
    if (action === "rename") rows.get(ids[0]).querySelector("span").textContent = label;
    // It may take the name of its kind, so later commands give its number alone.
    for (const id of action === "confirm-all" ? ids : []) rows.get(id).dataset.word = id;
  }
  refresh();
}

function numbersIn(text, counts) {
  const numbers = text.trim().split(/[\s,;x×]+/);
  const isSound = numbers.every((one) => /^-?(\d{1,6}\.?\d*|\.\d+)$/.test(one));
  return isSound && counts.includes(numbers.length) ? numbers : null;
}

// What is still missing, as a sentence, or else the corrections that the form asks for.
function request() {
  const fields = Object.fromEntries(new FormData(byId("correct")));
  const { action, toward } = fields;
  const [ids, label] = [picked.filter((id) => !isGone(id)), tidyLabel(fields.label)];
  const at = numbersIn(fields.at, [2, 3])?.join();
  const sides = numbersIn(fields.size, [3]);
  const size = sides?.every((length) => length > 0) && sides.join();
  const [metres] = numbersIn(fields.metres.replace(",", "."), [1]) ?? [];

  const named = [isLabel(label), "Give it a name."];
  const placed = [at, "Click its place on the plan."];
  const sized = [size, "Give its long side, its short side and its height."];
  const single = [ids.length === 1, "Pick one object."];
  const needs = {
    rename: [[ids.length, "Pick the objects to rename or confirm."], named],
    drop: [[ids.length, "Pick the objects that are not there."]],
    merge: [[ids.length > 1, "Pick two or more pieces of one object. The first gives its name."]],
    split: [single, [at || !fields.at, "Click where to cut it, or leave that empty."]],
    resize: [single, sized],
    move: [single, placed],
    "confirm-all": [[ids.length, "Pick every object of one kind."], named],
    scale: [single, [rows.get(ids[0])?.dataset.measured, "That object was not measured. Pick another."], [metres >= 0.01 && metres <= 1000, "Give its true length."]],
    front: [single, [toward, "Choose what it faces."]],
    add: [placed, named, sized],
  };
  const unmet = needs[action].find(([isMet]) => !isMet);
  if (unmet) return unmet[1];
  if (action === "rename") return ids.map((id) => correctionOf(action, [id], { label }));
  const parts = {
    split: { options: at ? { at } : {} },
    resize: { options: { size } },
    move: { options: { at } },
    "confirm-all": { label },
    scale: { suffix: `=${metres}m` },
    front: { options: { toward } },
    add: { label, options: { at, size } },
  };
  return [correctionOf(action, action === "add" ? [] : ids, parts[action])];
}

function checkForm() {
  const action = byId("correct").elements.action.value;
  for (const field of all("#correct [data-for]")) field.hidden = !field.dataset.for.split(" ").includes(action);
  const asked = request();
  byId("make").disabled = !Array.isArray(asked);
  byId("needs").textContent = Array.isArray(asked) ? "" : asked;
}

// It fills in what the picks suggest, and leaves alone what was chosen or typed.
function offerCorrection() {
  if (!byId("correct")) return;
  const { action, label, size, toward } = byId("correct").elements;
  const first = action.value !== "add" && picked[0];
  if (!label.dataset.typed) label.value = first ? labelOf(first) : "";
  if (!size.dataset.typed) size.value = first ? lengthsOf(first).join(", ").replaceAll("≥", "") : "";
  const spot = rows.get(picked[0])?.dataset.at;
  toward.replaceChildren(new Option());
  for (const [id, row] of rows) {
    if (spot && row.dataset.at !== spot && !row.matches(".doubtful, .gone")) toward.add(new Option(nameOf(id), id));
  }
  checkForm();
}

function wantsPlace() {
  const action = byId("correct")?.elements.action.value;
  return action === "add" || (["move", "split"].includes(action) && picked.length === 1);
}

function takePlace(place) {
  byId("correct").elements.at.value = place;
  checkForm();
}

on("input", "#correct", ({ target }) => {
  if (target.name === "action") return offerCorrection();
  target.dataset.typed = target.value;
  checkForm();
});
on("submit", "#correct", (_, form) => {
  const asked = request();
  if (!Array.isArray(asked)) return;
  asked.forEach(make);
  for (const field of all("input", form)) field.value = field.dataset.typed = "";
  pickAll([]);
  desk.settle();
});
