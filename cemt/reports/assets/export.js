// Rows as a table for spreadsheets: a CSV file, or tab-separated text on the clipboard.

const markedText = (side, ranges = side.marked) => ranges.map((range) => excerpt(side, range)).join(" | ");

const COLUMNS = {
  file: (row) => row.file,
  number: (row) => row.number || row.position,
  id: (row) => row.id,
  key: (row) => row.key,
  verdict,
  confidence: (row) => row.confidence ?? "",
  flags: (row) => row.flags.join(" "),
  source: (row) => row.source.text,
  translation: (row) => row.translation.text,
  doubtful: (row) => markedText(row.translation, accepted(row) ? undefined : row.translation.suspect),
  omitted: (row) => markedText(row.source),
  findings: (row) => row.findings.map(([, message]) => message).join(" "),
  source_words: (row) => row.volume,
  languages: (row) => row.pair,
};

// Text that a spreadsheet would take for a formula gets an apostrophe in front, as in the tables of cemt triage.
function cell(value) {
  if (typeof value === "number" || !value) return String(value);
  const text = /^[\t\r]|^\s*[=+\-@＝＋－＠]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function table(listed, delimiter) {
  const lines = [Object.keys(COLUMNS), ...listed.map((row) => Object.values(COLUMNS).map((value) => cell(value(row))))];
  return lines.map((cells) => `${cells.join(delimiter)}\r\n`).join("");
}

const rowCount = (listed) => `${count(listed.length)} row${listed.length === 1 ? "" : "s"}`;

function exportRows(listed) {
  download(`${job.title}.review.csv`, "text/csv", "\ufeff", table(listed, ",")); // the mark tells Excel that it is UTF-8
  $("#done").textContent = `Exported ${rowCount(listed)}`;
}

async function copyRows(listed) {
  try {
    await navigator.clipboard.writeText(table(listed, "\t"));
    $("#done").textContent = `Copied ${rowCount(listed)}`;
  } catch {
    $("#done").textContent = "The browser does not allow copying here; export instead";
  }
}
