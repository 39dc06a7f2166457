// The marking page: one segment at a time, answered by keyboard or mouse.

const SIDES = { source: "Source", translation: "Translation" };

let selection = null; // { side, anchor, focus }: the words from one index to the other

const pairs = [...groupBy(rows.keys(), (index) => rows[index].pair)]; // each with the indices of its rows
const currentRow = () => rows[state.current];
const selected = () => selection && {
  side: selection.side, first: Math.min(selection.anchor, selection.focus), last: Math.max(selection.anchor, selection.focus),
};
const skipped = () => pairs.flatMap(([, all]) => all.slice(0, all.findLastIndex(isMarked) + 1).filter((index) => !isMarked(index)));
const hasMajorError = () => markOf(state.current).errors.some((error) => error.severity === "major");
const overlap = (a, b) => a.side === b.side && a.first <= b.last && b.first <= a.last;
const shownRange = ({ side, first, last }) => [currentRow()[side].words[first][0], currentRow()[side].words[last][1]];

function showSide(name) {
  const side = currentRow()[name];
  const errors = markOf(state.current).errors.filter((error) => error.side === name);
  const wordNode = (children, _, index) => Object.assign(element("span", "word", ...children), { word: { name, index } });
  $(`#sides .${name} h3`).textContent = side.language === "und" ? SIDES[name] : `${SIDES[name]} · ${side.language}`;
  $(`#sides .${name} > div`).replaceWith(passage(side, [
    [selection?.side === name ? [shownRange(selected())] : [], spanOf("selected")],
    [errors.map(shownRange), (children, _, n) => spanOf(`error ${errors[n].severity}`)(children)],
    [side.words, wordNode],
  ]));
}

function errorItem(error) {
  const side = currentRow()[error.side];
  const button = Object.assign(element("button", "context", "remove"), { type: "button" });
  button.addEventListener("click", () => act(() => setErrors(error, [])));
  return element("li", "", element("b", "", error.severity), ` in the ${error.side}: `,
    inLanguage(element("bdi", "", excerpt(side, shownRange(error))), side), button);
}

function showProgress() {
  Array.from($("#progress").children).forEach((box, index) => {
    box.className = `${isMarked(index) ? (markOf(index).kept ? "yes" : "no") : ""} ${index === state.current ? "current" : ""}`;
  });
  pairs.forEach(([pair, indices], n) => {
    $("#pairs").children[n].textContent = `${pair}: ${count(indices.filter(isMarked).length)} of ${count(indices.length)}`;
  });
}

function show() {
  const { kept, errors } = markOf(state.current);
  const isComplete = markedCount() === rows.length;
  $("#marked").textContent = count(markedCount());
  $("#done").textContent = !markedCount() ? "" : state.isSaved ? "Saved" : isComplete ? "All are marked: now save them" : "Not saved yet";
  $("#skipped").hidden = !skipped().length;
  $("#skipped b").textContent = count(skipped().length);
  $("#save").classList.toggle("due", isComplete && !state.isSaved);
  $("#unstored").hidden = isStored;
  if (document.activeElement !== $("#reviewer")) $("#reviewer").value = state.reviewer;
  $("#current").value = state.current + 1;
  showProgress();
  $(".place").replaceChildren(...placeOf(currentRow(), null));
  $("#note").textContent = currentRow().note ? `Note: ${currentRow().note}` : "";
  Object.keys(SIDES).forEach(showSide);
  $("#yes").setAttribute("aria-pressed", kept === true);
  $("#no").setAttribute("aria-pressed", kept === false);
  for (const button of [$("#minor"), $("#major")]) button.setAttribute("aria-disabled", !selection);
  $("#yes").setAttribute("aria-disabled", hasMajorError());
  $("#hint").textContent = hasMajorError() ? "A major error means no. Press N to go on."
    : selection ? "" : "Optional: select the wrong words first, with ← and → or the mouse.";
  $("#errors").replaceChildren(...errors.map(errorItem));
}

function goTo(index) {
  selection = null;
  store({ current: Math.max(0, Math.min(index, rows.length - 1)) });
}

function answer(kept) {
  if (kept && hasMajorError()) return;
  changeMark({ kept });
  goTo(state.current + 1);
}

function startAgain() {
  if (!confirm("Remove all marks from this page? Saved files are kept.")) return;
  store(blankState());
  goTo(0);
}

function select(side, index, extend) {
  const last = currentRow()[side].words.length - 1;
  const focus = Math.max(0, Math.min(index, last));
  if (last >= 0) selection = { side, anchor: extend && selection?.side === side ? selection.anchor : focus, focus };
}

// `step` is 1 for the right arrow, which leads backwards in right-to-left text.
function moveSelection(step, extend) {
  const name = selection?.side ?? "translation";
  const forwards = currentRow()[name].direction === "rtl" ? -step : step;
  select(name, selection ? selection.focus + forwards : forwards > 0 ? 0 : Infinity, extend);
}

// Replaces the errors that overlap the place.
function setErrors(place, errors) {
  const others = markOf(state.current).errors.filter((error) => !overlap(error, place));
  changeMark({ errors: [...others, ...errors].sort((a, b) => a.side.localeCompare(b.side) || a.first - b.first) });
  if (hasMajorError()) changeMark({ kept: false });
  selection = null;
}

const markError = (severity) => selection && setErrors(selected(), [{ ...selected(), severity }]);

const KEYS = {
  y: () => answer(true),
  n: () => answer(false),
  1: () => markError("minor"),
  2: () => markError("major"),
  s: () => select(selection?.side === "source" ? "translation" : "source", 0, false),
  ArrowUp: () => goTo(state.current - 1),
  ArrowDown: () => goTo(state.current + 1),
  ArrowLeft: (event) => moveSelection(-1, event.shiftKey),
  ArrowRight: (event) => moveSelection(1, event.shiftKey),
  Backspace: () => (selection ? setErrors(selected(), []) : changeMark({ kept: null })),
  Escape: () => (selection = null),
};

// Where a keyboard types other letters or digits, such as a Russian or a French one, the key's place counts.
const keyName = ({ key, code }) => (/^[a-z]$/i.test(key) ? key.toLowerCase() : code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase() ?? key);

function act(action, event) {
  restore({ current: state.current });
  action(event);
  show();
}

const on = (type, selector, action) => $(selector).addEventListener(type, (event) => act(action, event));

addEventListener("keydown", (event) => {
  const [name, isTyping, isCommand] = [keyName(event), event.target.matches("input"), event.ctrlKey || event.metaKey];
  if (isTyping && (["Enter", "Escape"].includes(name) || (isCommand && name === "s"))) $("#segment").focus();
  const action = isCommand ? name === "s" && saveMarks : !isTyping && !event.altKey && KEYS[name];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || name.startsWith("Arrow")) act(action, event); // a key that is held must not answer what nobody read
});
addEventListener("storage", () => act(() => {}));
addEventListener("beforeunload", (event) => isStored || state.isSaved || event.preventDefault());
for (const [selector, key] of Object.entries({ yes: "y", no: "n", minor: 1, major: 2, previous: "ArrowUp", next: "ArrowDown" })) {
  on("click", `#${selector}`, KEYS[key]);
}
on("click", "#skipped button", () => goTo(skipped()[0]));
on("click", "#save", saveMarks);
on("click", "#clear", startAgain);
on("click", "#progress", ({ target }) => target.index === undefined || goTo(target.index));
on("input", "#reviewer", ({ target }) => store({ reviewer: target.value, isSaved: false }));
on("change", "#current", ({ target }) => goTo((Math.trunc(target.valueAsNumber) || state.current + 1) - 1));

// A click selects a word, and a drag or a click with Shift selects several.
for (const type of ["mousedown", "mousemove"]) {
  $("#sides").addEventListener(type, (event) => {
    const word = event.target.closest(".word")?.word;
    if (word && event.buttons === 1) act(() => select(word.name, word.index, type === "mousemove" || event.shiftKey));
  });
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const showTheme = () => document.documentElement.classList.toggle("dark", prefersDark.matches);
prefersDark.addEventListener("change", showTheme);
showTheme();

setDirections(rows.map((row) => row.source));
setDirections(rows.map((row) => row.translation));
$("#progress").append(...rows.map((_, index) => Object.assign(element("span"), { index, title: index + 1 })));
$("#pairs").hidden = pairs.length < 2;
for (const [, indices] of pairs) {
  const button = $("#pairs").appendChild(Object.assign(element("button"), { type: "button" }));
  button.addEventListener("click", () => act(() => goTo(indices.find((index) => !isMarked(index)) ?? indices[0])));
}
restore();
store({}); // shows at once whether the browser allows it
show();
