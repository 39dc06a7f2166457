// The controls. One page of rows is in the document at a time, but for printing; the view is kept in the address.

const SETTINGS = ["search", "verdict", "file", "pair", "flag", "order", "size", "numbers", "marks", "plots", "theme"];

const ascending = [...rows].sort((a, b) => a.confidence - b.confidence);
const flaggedFirst = [...rows].sort((a, b) => !a.flags.length - !b.flags.length);
const orders = { least: ascending, most: [...ascending].reverse(), flagged: flaggedFirst, file: rows };
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const controls = (name) => [...document.querySelectorAll(`#${name}, [name=${name}]`)];
const isToggle = (control) => ["radio", "checkbox"].includes(control.type);

let page = 1;

function setting(name) {
  return controls(name).find((control) => !isToggle(control) || control.checked)?.value ?? "";
}

// A value that the control does not offer, from the address of another job's page, gives its default.
function set(name, value) {
  const offered = controls(name).flatMap((control) => [...(control.options ?? [control])].map((option) => option.value));
  const chosen = name === "search" || offered.includes(value) ? value ?? "" : defaults[name];
  for (const control of controls(name)) {
    if (isToggle(control)) control.checked = control.value === chosen;
    else control.value = chosen;
  }
}

function saveView() {
  const view = new URLSearchParams(SETTINGS.map((name) => [name, setting(name)]).filter(([name, value]) => value !== defaults[name]));
  if (ownCut !== openingCut) view.set("cut", ownCut);
  if (page > 1) view.set("page", page);
  history.replaceState(null, "", `#${view}`);
}

function restoreView() {
  const view = new URLSearchParams(location.hash.slice(1));
  for (const name of SETTINGS) set(name, view.get(name));
  ownCut = probability(parseFloat(view.get("cut"))) ?? openingCut;
  page = parseInt(view.get("page"), 10) || 1;
  showOptions();
  showOverview();
  showRows();
}

const probability = (value) => (value >= 0 && value <= 1 ? value : null);

function filtered() {
  const [wanted, file, pair, flag] = ["verdict", "file", "pair", "flag"].map(setting);
  const pattern = queryPattern(setting("search"));
  return orders[setting("order")].filter((row) =>
    (wanted === "all" || wanted === verdict(row)) &&
    (!file || row.file === file) &&
    (!pair || row.pair === pair) &&
    (!flag || (flag === "*" ? row.flags.length : row.flags.includes(flag))) &&
    (!pattern || matches(row, pattern)));
}

function showRows() {
  const found = filtered();
  const size = Number(setting("size")) || rows.length;
  const pages = Math.max(1, Math.ceil(found.length / size));
  page = Math.max(1, Math.min(page, pages));
  const start = (page - 1) * size;
  const shown = found.slice(start, start + size);
  list(shown, queryPattern(setting("search")));
  $("#range").textContent = found.length
    ? `${count(start + 1)}–${count(start + shown.length)} of ${count(found.length)}`
    : "No segment matches";
  Object.assign($("#page"), { value: page, max: pages });
  $("#pages").textContent = count(pages);
  $("#previous").setAttribute("aria-disabled", page === 1); // `disabled` would drop the keyboard's focus
  $("#next").setAttribute("aria-disabled", page === pages);
  $("#unfold").textContent = found.length < rows.length ? `Filters · ${rowCount(found)}` : "Filters";
  $("#done").textContent = "";
}

function showAllForPrint() {
  const found = filtered();
  const filters = ["verdict", "file", "pair", "flag", "search"].filter((name) => setting(name) !== defaults[name]);
  const described = filters.map((name) => `; ${name}: ${setting(name) === "*" && name === "flag" ? "any" : setting(name)}`);
  $("#printed").textContent = `${count(found.length)} of ${count(rows.length)} segments${described.join("")}`;
  list(found, queryPattern(setting("search")));
}

function showOptions() {
  for (const plots of document.querySelectorAll(".plots")) plots.hidden = plots.dataset.level !== setting("plots");
  for (const name of ["numbers", "marks"]) $("#list tbody").classList.toggle(name, Boolean(setting(name)));
  const theme = setting("theme");
  document.documentElement.classList.toggle("dark", theme === "dark" || (theme === "system" && prefersDark.matches));
}

function setCut(value) {
  ownCut = value === commonCut && openingCut === null ? null : value;
  showOverview();
  showRows();
}

function turnTo(number) {
  page = number;
  showRows();
  if ($("#segments").getBoundingClientRect().top < 0) $("#segments").scrollIntoView();
}

function toggleContext({ target }) {
  if (!target.matches(".context")) return;
  const { row } = target.closest("tr");
  row.inContext = !row.inContext;
  target.setAttribute("aria-expanded", row.inContext);
  showRows();
}

// Tab enters the list at the rows that are in view, and not at its far end.
function chooseTabStops() {
  const buttons = [...document.querySelectorAll(".context")];
  const [top, bottom] = [$(".toolbar").getBoundingClientRect().bottom, Math.min(innerHeight, $("nav").getBoundingClientRect().top)];
  const isInView = (box) => box.top >= top && box.bottom <= bottom;
  const stops = new Set(buttons.includes(document.activeElement) ? [] : buttons.filter((button) => isInView(button.getBoundingClientRect())));
  for (const button of buttons) button.tabIndex = !stops.size || stops.has(button) ? 0 : -1;
}

// `saved` is false for the steps of a drag or of typing, since browsers limit how often the address may change.
function on(type, selector, listener, saved = true) {
  for (const node of document.querySelectorAll(selector)) {
    node.addEventListener(type, (event) => {
      listener(event);
      if (saved) saveView();
    });
  }
}

const flagged = groupBy(rows.flatMap((row) => row.flags), (flag) => flag);
for (const [selector, groups] of [["#file", files], ["#pair", pairs]]) {
  $(selector).append(...[...groups.keys()].filter(Boolean).map((name) => new Option(name, name)));
  $(selector).hidden = groups.size < 2;
}
$("#flag").append(...Array.from(flagged, ([flag, all]) => new Option(`${flag} (${count(all.length)})`, flag)));
$("#flag").hidden = !flagged.size;
const defaults = Object.fromEntries(SETTINGS.map((name) => {
  const [first] = controls(name); // not their values, which a browser may have put back after a reload
  return [name, first?.options?.[0].value ?? (first?.type === "radio" ? first.value : "")];
}));

on("input", "#threshold", (event) => setCut(event.target.valueAsNumber), false);
on("change", "#threshold", (event) => setCut(event.target.valueAsNumber));
on("change", "#cut", (event) => setCut(probability(event.target.valueAsNumber) ?? ownCut));
on("click", "#to-stored", () => setCut(null));
on("input", "#search, #file, #pair, #flag, #order, #size, [name=verdict]", () => turnTo(1));
on("input", "#numbers, #marks, #theme, [name=plots]", showOptions);
on("click", "#list", toggleContext, false);
on("click", "#previous", () => turnTo(page - 1));
on("click", "#next", () => turnTo(page + 1));
on("change", "#page", (event) => turnTo(Math.trunc(event.target.valueAsNumber) || page));
on("click", "#export", () => exportRows(filtered()), false);
on("click", "#copy", () => copyRows(filtered()), false);
on("click", "#print", () => print(), false);
on("click", "#unfold", ({ target }) => target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false"), false);
addEventListener("keydown", (event) => {
  if (event.key === "Tab") chooseTabStops();
  if (event.key !== "/" || event.target === $("#search")) return;
  event.preventDefault();
  $("#search").focus();
});
addEventListener("beforeprint", showAllForPrint);
addEventListener("afterprint", showRows);
addEventListener("hashchange", restoreView);
prefersDark.addEventListener("change", showOptions);

restoreView();
