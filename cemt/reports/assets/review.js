"use strict";
// Only one page of rows is in the document at a time, and the input's text enters it only as text nodes.

const PAGE_SIZE = 100;
const BINS = 25;
const SHADES = [[25, "bad"], [50, "doubtful"], [75, "unsure"], [Infinity, ""]]; // under this percentage
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

const $ = (selector) => document.querySelector(selector);
const chosen = (name) => $(`[name=${name}]:checked`).value;
const count = (n) => n.toLocaleString("en");
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");
const roundedDown = (p) => (Math.floor(100 * p + 1e-9) / 100).toFixed(2); // so that 0.499 is not a rejected 0.50
const fold = (text) => text.normalize("NFKD").replace(/\p{Diacritic}/gu, (c) => (/\p{M}/u.test(c) ? "" : c))
  .toLowerCase().replace(/\s+/g, " ");

const { rows, cut } = JSON.parse($("#data").textContent);
rows.forEach((row, n) => (row.id ??= String(n)));
const ascending = [...rows].sort((a, b) => a.confidence - b.confidence);
const orders = { least: ascending, most: [...ascending].reverse(), file: rows };

let threshold = cut ?? 0.5; // kept apart from the slider, whose steps would round a stored cut
let page = 0;

const accepted = (row) => !row.flags.length && row.confidence >= threshold; // as in cemt triage
const verdict = (row) => (accepted(row) ? "accept" : "review");
const searched = (row) => (row.folded ??= [row.id, row.source ?? "", row.text, ...row.references].map(fold).join("\n"));

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// By the majority of its words: dir="auto" turns a Hebrew sentence around if it opens with a Latin name.
function direction(text) {
  const words = text.match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  const lead = 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length - words.length;
  return lead > 0 ? "rtl" : lead < 0 ? "ltr" : "auto";
}

function passage(className, text, children = [text]) {
  return Object.assign(element("div", className, ...children), { dir: direction(text) });
}

function translation(row) {
  if (!row.text.trim()) return element("div", "absent", "empty translation");
  const points = Array.from(row.text); // offsets count code points, and a string's indices do not
  const slice = (start, end) => points.slice(start, end).join("");
  const wrong = new Set(row.wrong);
  const parts = [];
  let done = 0;
  row.words.forEach(([start, end, percentage], n) => {
    const [, shade] = SHADES.find(([bound]) => percentage < bound);
    const word = element("span", `word ${shade} ${wrong.has(n) ? "wrong" : ""}`, slice(start, end));
    word.title = (percentage / 100).toFixed(2);
    parts.push(slice(done, start), word);
    done = end;
  });
  return passage("text", row.text, [...parts, slice(done)]);
}

function tableRow(row) {
  const judged = [element("b", "", roundedDown(row.confidence)), element("span", `verdict ${verdict(row)}`, verdict(row))];
  if (row.flags.includes("copied")) judged.push(element("div", "flag", "copied source"));
  if (row.correct !== null) judged.push(element("div", "label", row.correct ? "✓ correct" : "× incorrect"));
  return element("tr", "",
    element("td", "id", element("bdi", "", row.id)),
    element("td", "confidence", ...judged),
    element("td", "source", passage("text", row.source ?? "")),
    element("td", "translation", translation(row), ...row.references.map((text) => passage("reference", text))));
}

function showRows() {
  const query = fold($("#search").value).trim();
  const wanted = chosen("verdict");
  const found = orders[$("#order").value].filter(
    (row) => (wanted === "all" || wanted === verdict(row)) && (!query || searched(row).includes(query)));
  const last = Math.max(0, Math.ceil(found.length / PAGE_SIZE) - 1);
  page = Math.max(0, Math.min(page, last));
  const start = page * PAGE_SIZE;
  const shown = found.slice(start, start + PAGE_SIZE);
  $("tbody").replaceChildren(...shown.map(tableRow));
  $("#range").textContent = found.length
    ? `${count(start + 1)}–${count(start + shown.length)} of ${count(found.length)}`
    : "No segment matches";
  $("#previous").setAttribute("aria-disabled", page === 0); // `disabled` would drop the keyboard's focus
  $("#next").setAttribute("aria-disabled", page === last);
}

function showHistogram() {
  const bins = Array.from({ length: BINS }, () => ({ size: 0, accepted: 0 }));
  for (const row of rows) {
    const bin = bins[Math.min(BINS - 1, Math.floor(row.confidence * BINS))];
    bin.size += 1;
    bin.accepted += accepted(row);
  }
  const tallest = Math.max(...bins.map((bin) => bin.size));
  $("#histogram").replaceChildren(...bins.map((bin) => {
    const bar = element("div", "");
    bar.style.height = `max(1px, ${(100 * bin.size) / tallest}%)`;
    bar.style.setProperty("--accepted", `${(100 * bin.accepted) / (bin.size || 1)}%`);
    return bar;
  }));
}

function setThreshold(value) {
  threshold = value;
  const passed = rows.filter(accepted);
  const labelled = passed.filter((row) => row.correct !== null);
  const correct = labelled.filter((row) => row.correct).length;
  $("#threshold").value = threshold;
  $("#threshold-value").textContent = threshold.toFixed(threshold === cut ? 3 : 2);
  $("#to-cut")?.setAttribute("aria-disabled", threshold === cut);
  $("#coverage").textContent = percent(passed.length, rows.length);
  $("#coverage-counts").textContent = `${count(passed.length)} of ${count(rows.length)} accepted`;
  if ($("#precision")) {
    $("#precision").textContent = percent(correct, labelled.length);
    $("#precision-counts").textContent = `${count(correct)} of ${count(labelled.length)} correct`;
  }
  showHistogram();
  showRows();
}

function showOptions() {
  for (const plots of document.querySelectorAll(".plots")) plots.hidden = plots.dataset.level !== chosen("plots");
  for (const name of ["numbers", "marks"]) $("tbody").classList.toggle(name, Boolean($(`#${name}`)?.checked));
}

function turnTo(number) {
  page = number;
  showRows();
  if ($("#segments").getBoundingClientRect().top < 0) $("#segments").scrollIntoView();
}

function on(type, selector, listener) {
  for (const node of document.querySelectorAll(selector)) node.addEventListener(type, listener);
}

on("input", "#threshold", (event) => setThreshold(event.target.valueAsNumber));
on("click", "#to-cut", () => setThreshold(cut));
on("input", "#search, #order, [name=verdict]", () => turnTo(0));
on("input", "#numbers, #marks, [name=plots]", showOptions);
on("click", "#previous", () => turnTo(page - 1));
on("click", "#next", () => turnTo(page + 1));
on("keydown", "body", (event) => {
  if (event.key !== "/" || event.target === $("#search")) return;
  event.preventDefault();
  $("#search").focus();
});
addEventListener("pageshow", () => { // by now, a browser has put back the controls of a reloaded page
  showOptions();
  showRows();
});

showOptions();
setThreshold(threshold);
