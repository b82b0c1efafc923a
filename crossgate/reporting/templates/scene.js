{% include "room.js" %}

// Offline, corrections are gathered into one command. They outlast a reload until it has been run.
const quote = (word) => (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
const draftKey = `crossgate ${location.pathname} ${byId("room").dataset.key}`;

// The counterpart of correcting/commands.py.
function commandFor(name, words, options = {}) {
  const { scene, store, dashed } = byId("correct").dataset;
  const flags = [...Object.entries(options).flatMap(([option, value]) => [`--${option}`, quote(value)]), "--store", store];
  const given = [scene, ...words.map(quote)];
  const hasDash = dashed !== undefined || words.some((word) => word.startsWith("-"));
  return ["crossgate", name, ...(hasDash ? [...flags, "--", ...given] : [...given, ...flags])].join(" ");
}

// Only the browser knows where this page lies now.
function refreshCommand() {
  try {
    if (location.protocol === "file:") return commandFor("report", [], { out: decodeURIComponent(location.pathname) });
  } catch {
    // A path that is not UTF-8 cannot be shown.
  }
  return byId("steps").dataset.refresh;
}

function gather() {
  const commands = pending.map(({ action, words, options }) => commandFor("correct", [action, ...words], options));
  byId("steps").hidden = !pending.length;
  byId("command").textContent = [...commands, refreshCommand()].join(" &&\n");
  sessionStorage.setItem(draftKey, JSON.stringify(pending));
}

const desk = { make: gather, undo: gather, settle: () => byId("steps").scrollIntoView({ block: "nearest" }) };
on("click", "#take-back", undoLast);

setUpRoom();
if (byId("steps")) {
  for (const key of Object.keys(sessionStorage)) {
    if (key !== draftKey && key.startsWith(`crossgate ${location.pathname} `)) sessionStorage.removeItem(key);
  }
  pending = JSON.parse(sessionStorage.getItem(draftKey) ?? "[]");
  showPending();
  gather();
  for (const code of all(".correction code")) {
    code.textContent = code.textContent.replace(byId("steps").dataset.refresh, refreshCommand);
  }
}
