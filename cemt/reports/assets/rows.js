// The job's rows, their verdicts at the present cut, and how one is shown.

const NEIGHBOURS = 2; // on each side
const MOST_DIGITS = 8; // that a confidence has

const job = JSON.parse($("#data").textContent);
const rows = job.rows;
const files = groupBy(rows, (row) => row.file);
const pairs = groupBy(rows, (row) => row.pair);
for (const members of files.values()) {
  setDirections(members.map((row) => row.source));
  setDirections(members.map((row) => row.translation));
}
const openingCut = job.ownCut ?? null;

let ownCut = openingCut; // while it is null, each row has the stored cut of its language pair, if there is one

const cutOf = (row) => ownCut ?? row.cut;
const reachesCut = (row) => cutOf(row) !== null && row.confidence >= cutOf(row);
const accepted = (row) => !row.flags.length && !row.unjudged && (!job.hasModel || reachesCut(row)); // as in cemt triage
const verdict = (row) => (accepted(row) ? "accept" : "review");

// Rounded down, with as many digits as it takes to fall on the right side of the cut.
function shownConfidence(row) {
  for (let digits = 2; digits < MOST_DIGITS; digits++) {
    const shown = row.confidence.toFixed(MOST_DIGITS).slice(0, 2 + digits);
    if (cutOf(row) === null || Number(shown) >= cutOf(row) === reachesCut(row)) return shown;
  }
  return String(row.confidence);
}

// All of a row that depends on the cut. The cell is left alone if it says the same already.
function showVerdict(cell, row) {
  const confidence = job.hasModel ? shownConfidence(row) : "";
  const word = job.hasModel ? verdict(row) : row.flags.length ? "flagged" : "no finding";
  const notes = [
    row.unjudged && reachesCut(row) && !row.flags.length && "the judge was not asked",
    typeof row.correct === "boolean" && (row.correct ? "✓ correct" : "× incorrect"),
  ].filter(Boolean);
  if (cell.textContent === [confidence, word, ...notes].join("")) return;
  cell.parentNode.classList.toggle("to-review", !accepted(row));
  cell.replaceChildren(element("b", "", confidence), element("span", `verdict ${verdict(row)}`, word),
    ...notes.map((note) => element("div", "label", note)));
}

// `markedAs` is the class of the words that triage lists: "doubtful" or "omitted".
function scoredPassage(side, markedAs, pattern) {
  const wordNode = (children, [start, , percentage], n) => {
    const word = element("span", "word", ...children);
    const span = side.marked.find(([from, to]) => from <= start && start < to);
    const severity = span?.[2];
    if (span) word.classList.add(markedAs);
    if (severity) word.classList.add(severity);
    word.classList.toggle("suspect", side.suspect?.[0]?.[0] === start);
    word.classList.toggle("wrong", Boolean(side.wrong?.includes(n)));
    word.dataset.confidence = (percentage / 100).toFixed(2);
    word.title = severity ? `${word.dataset.confidence}, perhaps a ${severity} error` : word.dataset.confidence;
    return word;
  };
  const layers = [[side.found, spanOf("found")], [side.remarked, spanOf("remarked")], [side.words, wordNode]];
  return passage(side, layers, hitsInSide(side, pattern));
}

function translationCell(row, pattern) {
  const side = row.translation;
  const reference = (text) => inLanguage(element("div", "reference", ...highlighted(text, pattern)), side);
  const line = (className) => ([flag, message]) =>
    element("div", className, element("span", "flag", flag), " ", ...withQuotations(message));
  return element("td", "translation", scoredPassage(side, "doubtful", pattern),
    ...row.findings.map(line("finding")), ...(row.remarks ?? []).map(line("remark")), ...row.references.map(reference));
}

function tableRow(row, pattern, className) {
  const node = element("tr", className, element("td", "place", ...placeOf(row, pattern)), element("td", "confidence"),
    element("td", "source", scoredPassage(row.source, "omitted", pattern)), translationCell(row, pattern));
  return Object.assign(node, { row });
}

// The row, and those around it in its file while `row.inContext` is set. They are built once for each search.
function nodesOf(row, pattern) {
  if (row.built?.query !== String(pattern)) row.built = { query: String(pattern), node: tableRowWithButton(row, pattern) };
  if (!row.inContext) return [row.built.node];
  const near = (from, to) => files.get(row.file).slice(Math.max(0, from), to).map((other) => tableRow(other, null, "neighbour"));
  row.neighbours ??= [near(row.position - 1 - NEIGHBOURS, row.position - 1), near(row.position, row.position + NEIGHBOURS)];
  return [...row.neighbours[0], row.built.node, ...row.neighbours[1]];
}

function tableRowWithButton(row, pattern) {
  const node = tableRow(row, pattern, "segment");
  if (files.get(row.file).length === 1) return node;
  const button = Object.assign(element("button", "context", "context"), { type: "button" });
  button.setAttribute("aria-label", `Context of segment ${node.cells[0].firstChild.textContent}`);
  button.setAttribute("aria-expanded", Boolean(row.inContext));
  node.cells[0].firstChild.after(button);
  return node;
}

// Rows that are listed already stay where they are, so that a new cut costs little and the focus is kept.
function list(shown, pattern) {
  const body = $("#list tbody");
  const wanted = new Set(shown.flatMap((row) => nodesOf(row, pattern)));
  for (const node of [...body.children]) if (!wanted.has(node)) node.remove();
  let next = body.firstElementChild;
  for (const node of wanted) {
    showVerdict(node.cells[1], node.row);
    if (node === next) next = next.nextElementSibling;
    else body.insertBefore(node, next);
  }
}
