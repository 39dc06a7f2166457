// A reviewer's marks: kept in the browser at each change, and saved as records.

const job = JSON.parse($("#data").textContent);
const rows = job.rows;
const STORAGE_KEY = `cemt marks ${job.digest}`; // all local files share one storage

// `marks` has { kept, errors } by the row's index. An error is { side, first, last, severity }, counted in words.
const blankState = () => ({ reviewer: "", current: 0, marks: {}, isSaved: true });

let state = blankState();
let isStored = true;

const markOf = (index) => ({ kept: null, errors: [], ...state.marks[index] });
const reviewer = () => state.reviewer.trim();
const isMarked = (index) => markOf(index).kept !== null;
const markedCount = () => rows.filter((_, index) => isMarked(index)).length;

// Takes over what another tab has stored, but for the segment that it shows.
function restore(shown = {}) {
  try {
    if (isStored) state = { ...blankState(), ...JSON.parse(localStorage.getItem(STORAGE_KEY)), ...shown };
  } catch {
    isStored = false;
  }
}

function store(change) {
  state = { ...state, ...change };
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(state));
    isStored = true;
  } catch {
    isStored = false;
  }
}

function changeMark(change) {
  store({ marks: { ...state.marks, [state.current]: { ...markOf(state.current), ...change } }, isSaved: false });
}

// A word has two ranges: in the text as it is shown, with its tags, and in the record's text.
function recordedError(row, { side, first, last, severity }) {
  const words = row[side].words;
  return { start: words[first][2], end: words[last][3], side, severity };
}

// The rest of the record stays as Python wrote it, since JavaScript would round its long integers.
function record(row, index) {
  const { kept, errors } = markOf(index);
  const fields = { quality: row.quality, meta: row.meta ?? undefined };
  if (kept !== null) {
    fields.quality = { ...row.quality, kept: Number(kept) };
    if (errors.length) fields.errors = errors.map((error) => recordedError(row, error));
    const meta = row.meta?.constructor === Object ? row.meta : { given: fields.meta };
    if (reviewer()) fields.meta = { ...meta, reviewer: reviewer() };
  }
  return `${row.record[0]}${JSON.stringify(fields).slice(1, -1)}${row.record[1]}\n`;
}

function saveMarks() {
  const name = [job.title !== "marks" && job.title, reviewer(), "marks.jsonl"].filter(Boolean).join(".");
  download(name, "application/jsonl", ...rows.map(record));
  store({ isSaved: true });
}
