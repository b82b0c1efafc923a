{% include "room.js" %}

// A cookie would go to every port of this host, so the token is kept by origin and sent as a header.
const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) {
  localStorage.setItem("token", linked);
  history.replaceState(null, "", location.pathname + location.search);
}
const scenePath = location.pathname.startsWith("/scenes/") ? location.pathname : null;
const sceneName = () => decodeURIComponent(scenePath.slice("/scenes/".length));
let lastNamed = null;
// Requests go one at a time, so that corrections arrive in the order in which they were made.
let [line, waiting] = [Promise.resolve(), 0];

async function call(path, body) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}`, "Content-Type": "application/json" };
  const reply = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  byId("sign-in").hidden = reply.status !== 401;
  if (!reply.ok) throw new Error((await reply.json()).detail);
  return reply;
}

function inTurn(work) {
  document.body.ariaBusy = ++waiting > 0;
  const complain = ({ message }) => Object.assign(byId("trouble"), { hidden: false, textContent: message });
  line = line.then(work).catch(complain).finally(() => (document.body.ariaBusy = --waiting > 0));
}

async function load() {
  const content = await (await call(scenePath ? `/pages${scenePath}` : `/pages/scenes${location.search}`)).text();
  // Whoever has gone on correcting meanwhile asks for the room again when they are done.
  if (isReviewing() || pending.some(({ number }) => !number)) return;
  const fields = "#filters input, #ask input, #correct [name=action]";
  const kept = all(fields).map(({ name, value, checked }) => [name, { value, checked }]);
  const [focused, scrolled] = [document.activeElement.id || document.activeElement.name, byId("objects")?.scrollTop];
  byId("content").innerHTML = content;
  if (!scenePath) return;
  for (const [name, state] of kept) Object.assign(all(fields).find((one) => one.name === name) ?? {}, state);
  setUpRoom();
  showView();
  byId("objects")?.scrollTo(0, scrolled);
  if (focused) (byId(focused) ?? document.getElementsByName(focused)[0])?.focus({ preventScroll: true });
}

async function send(action, words, options) {
  const built = byId("room").dataset.built;
  return (await call(`/api${scenePath}/corrections`, { action, arguments: words, ...options, built })).json();
}

const desk = {
  make: (correction) =>
    inTurn(async () => {
      try {
        correction.number = (await send(correction.action, correction.words, correction.options)).at(-1).number;
      } catch (error) {
        pending = pending.filter((one) => one !== correction);
        showPending();
        throw new Error(`Not applied: ${[correction.action, ...correction.words].join(" ")}. ${error.message}`);
      }
    }),
  undo: (correction) => inTurn(() => correction.number && send("undo", [correction.number])),
  settle: () => inTurn(load),
};

async function ask(question) {
  const it = picked.length === 1 ? picked[0] : rows.has(lastNamed) ? lastNamed : null;
  byId("answer").innerHTML = await (await call("/pages/answer", { scene: sceneName(), question, it })).text();
  const { named } = byId("answer").firstElementChild.dataset;
  lastNamed = named ?? it;
  // A question that names another object has moved on from the picked one.
  if (named && named !== it) pickAll([]);
  for (const { dataset, content } of all("#answer template")) {
    document.querySelector(`svg.${dataset.plan} .answer`).replaceChildren(...content.firstElementChild.children);
  }
}

on("submit", "form", () => (byId("trouble").hidden = true), { capture: true });
on("click", "#trouble", (_, trouble) => (trouble.hidden = true));
on("submit", "#ask", (_, { elements: { question } }) => {
  const text = question.value;
  question.select();
  inTurn(() => ask(text));
});
on("submit", "#search", (_, form) => location.assign(`/?${new URLSearchParams(new FormData(form))}`));
on("submit", "#sign-in", (_, form) => {
  localStorage.setItem("token", form.elements.token.value.trim());
  inTurn(load);
});
on("click", "[data-undo]", (_, button) => {
  button.disabled = true;
  desk.undo({ number: button.dataset.undo });
  desk.settle();
});
addEventListener("beforeunload", (event) => pending.some(({ number }) => !number) && event.preventDefault());
addEventListener("hashchange", () => location.reload());

if (scenePath) {
  const title = sceneName();
  document.querySelector("h1").textContent = title;
  document.title = `${title} · crossgate`;
  document.querySelector("nav").hidden = false;
  picked = new URLSearchParams(location.search).get("picked")?.split(",") ?? [];
}
if (localStorage.getItem("token")) inTurn(load);
else byId("sign-in").hidden = false;
