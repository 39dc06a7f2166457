// Search. Text and query are folded alike, so that a word is found however it is typed.

// Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. Thai, kana and Indic marks make other words.
const ACCENTS = /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u0652\u0670\u0640]/g;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu; // such as soft hyphens and joiners
const QUOTES = /[\p{Quotation_Mark}ʼʻ′″´`׳״]/gu;
const PLAIN = { "œ": "oe", "æ": "ae", "ς": "σ", "‐": "-" };
const graphemes = new Intl.Segmenter();

// The way through upper case joins ß with ss, and Turkish ı and İ with i, in whatever language the text is.
const fold = (text) => text
  .replace(QUOTES, "'").replace(INVISIBLE, "")
  .normalize("NFKD").replace(ACCENTS, "")
  .toLowerCase().toUpperCase().toLowerCase().replace(/[œæς‐]/g, (letter) => PLAIN[letter])
  .normalize("NFC");

// What to look for in folded text, or null for a blank query. A match ends with a whole letter, not before its mark.
function queryPattern(query) {
  const literal = fold(query).trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const parts = literal.split(/\s*(')\s*/).filter(Boolean); // French has spaces within its quotation marks
  return literal ? new RegExp(`${parts.join("\\s*").replace(/\s+/g, "\\s+")}(?!\\p{M})`, "gu") : null;
}

// The text with each character of its inline tags made invisible, so that a phrase is found across them.
function withoutCodes(side) {
  const points = Array.from(side.text);
  for (const [start, end] of side.codes) points.fill("\u2060", start, end);
  return points.join("");
}

function matches(row, pattern) {
  const sides = [row.source, row.translation];
  const texts = () => [row.number, row.ownId, row.key, ...sides.map((side) => side.text), ...sides.map(withoutCodes), ...row.references];
  row.folded ??= fold(texts().join("\0"));
  return row.folded.search(pattern) >= 0;
}

// The ranges of the text, in code points, that the pattern finds. Each holds whole letters with their marks.
function hits(text, pattern) {
  if (!pattern || fold(text).search(pattern) < 0) return [];
  const origins = []; // for each unit of the folded text, the range that it came from
  let folded = "";
  let start = 0;
  for (const { segment } of graphemes.segment(text)) {
    const range = [start, (start += Array.from(segment).length)];
    folded += fold(segment);
    while (origins.length < folded.length) origins.push(range);
  }
  return Array.from(folded.matchAll(pattern), (hit) => [origins[hit.index][0], origins[hit.index + hit[0].length - 1][1]]);
}

const hitsInSide = (side, pattern) => (pattern
  ? [...hits(side.text, pattern), ...hits(withoutCodes(side), pattern)].sort((a, b) => a[0] - b[0])
  : []);
