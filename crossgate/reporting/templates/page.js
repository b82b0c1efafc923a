const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// As stems, so that "boxes," finds "box" and "shelves" finds "shelf". A number keeps its point.
const stemOf = (word) => word.replace(/(?<=\p{L}{3})(?:ies|ves|es|s)$/u, "");
const wordsOf = (text) => (text.toLowerCase().match(/\d+\.\d+|[\p{L}\p{M}\p{N}]+/gu) ?? []).map(stemOf);

// The document listens, so that a handler outlives the part of the page that it serves.
function on(kind, selector, handle, options) {
  const listen = (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(event, target);
  };
  document.addEventListener(kind, listen, options);
}

function element(tag, text, parent) {
  const made = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  made.textContent = text;
  return made;
}

on("submit", "form", (event) => event.preventDefault());
on("click", ".copy", (_, target) => {
  // Unlike the clipboard's own interface, this also works on a page served over plain HTTP.
  getSelection().selectAllChildren(target.previousElementSibling);
  if (document.execCommand("copy")) target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 1500);
});
