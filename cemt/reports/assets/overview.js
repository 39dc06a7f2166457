// Above the list: what is left to review at the present cut, and what that cut promises.

const BINS = 25;

const commonCut = rows.every((row) => row.cut === rows[0].cut) ? rows[0].cut : null; // of the stored ones

const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");
const volume = (listed) => listed.reduce((sum, row) => sum + row.volume, 0);
const toReview = (listed) => listed.filter((row) => !accepted(row));

function showHeadline() {
  const left = toReview(rows);
  $("#left-segments").textContent = count(left.length);
  $("#all-segments").textContent = `${count(rows.length)} segment${rows.length === 1 ? "" : "s"}`;
  $("#left-words").textContent = count(volume(left));
  $("#all-words").textContent = count(volume(rows));
  $("#left-share").textContent = percent(volume(left), volume(rows));
}

function showFiles() {
  const share = (part, whole) => element("td", "", element("b", "", count(part)), ` of ${count(whole)}`);
  $("#files").hidden = files.size < 2;
  $("#files tbody").replaceChildren(...Array.from(files, ([file, members]) => {
    const left = toReview(members);
    return element("tr", "", element("td", "", element("bdi", "", file || "(no file)")),
      share(left.length, members.length), share(volume(left), volume(members)));
  }));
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
    const bar = element("div");
    bar.style.height = `max(1px, ${(100 * bin.size) / tallest}%)`;
    bar.style.setProperty("--accepted", `${(100 * bin.accepted) / (bin.size || 1)}%`);
    return bar;
  }));
}

function showCoverage() {
  const passed = rows.filter(accepted);
  const labelled = passed.filter((row) => row.correct !== null);
  const correct = labelled.filter((row) => row.correct).length;
  $("#coverage").textContent = percent(passed.length, rows.length);
  $("#coverage-counts").textContent = `${count(passed.length)} of ${count(rows.length)} accepted`;
  if (!$("#precision")) return;
  $("#precision").textContent = percent(correct, labelled.length);
  $("#precision-counts").textContent = `${count(correct)} of ${count(labelled.length)} correct`;
}

// The cut is shown in full, and kept apart from the slider, whose steps would round it.
function showCut() {
  const cut = ownCut ?? commonCut;
  for (const note of document.querySelectorAll("[data-cut]")) note.hidden = (note.dataset.cut === "own") === (ownCut === null);
  $("#threshold").value = cut ?? 1;
  if ($("#cut").valueAsNumber !== cut) $("#cut").value = cut ?? "";
  $("#own-cut")?.replaceChildren(String(cut));
  $("#to-stored")?.setAttribute("aria-disabled", ownCut === null);
}

function showOverview() {
  showHeadline();
  showFiles();
  if (!job.hasModel) return;
  showHistogram();
  showCoverage();
  showCut();
}
