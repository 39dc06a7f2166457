// A source or a translation on the page. The input's text enters the document only as text nodes.

const RIGHT_TO_LEFT = ["Arab", "Hebr", "Syrc", "Thaa", "Nkoo", "Adlm", "Rohg", "Mand", "Samr"];
const RIGHT_TO_LEFT_LETTER = new RegExp(RIGHT_TO_LEFT.map((script) => `\\p{sc=${script}}`).join("|"), "u");
const LONGEST_CODE = 24; // characters of an inline tag that are shown

const $ = (selector) => document.querySelector(selector);
const count = (n) => n.toLocaleString("en");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// "rtl" or "ltr"; null for a language that is not stated, or whose script the browser does not know.
function statedDirection(language) {
  try {
    const script = language === "und" ? null : new Intl.Locale(language.replaceAll("_", "-")).maximize().script;
    return script ? (RIGHT_TO_LEFT.includes(script) ? "rtl" : "ltr") : null;
  } catch {
    return null; // no BCP 47 tag
  }
}

// By the majority of its words: dir="auto" turns a Hebrew sentence around if it opens with a Latin name.
function runsRightToLeft(text) {
  if (!RIGHT_TO_LEFT_LETTER.test(text)) return false;
  const words = text.match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  return 2 * words.filter((word) => RIGHT_TO_LEFT_LETTER.test(word)).length >= words.length;
}

// For one side of one file. Where no language is stated and the file mostly runs right to left, one such letter will do.
function setDirections(sides) {
  for (const [language, group] of groupBy(sides, (side) => side.language)) {
    const stated = statedDirection(language);
    const mostly = !stated && runsRightToLeft(group.map((side) => side.text).join(" "));
    const turned = (text) => (mostly ? RIGHT_TO_LEFT_LETTER.test(text) : runsRightToLeft(text));
    for (const side of group) side.direction = stated ?? (turned(side.text) ? "rtl" : "ltr");
  }
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// The nodes of points[start:end]. A layer is [sorted ranges, wrap], and its elements hold those of the later layers.
function layered(points, start, end, [layer, ...inner]) {
  if (!layer) return start < end ? [points.slice(start, end).join("")] : [];
  const [ranges, wrap] = layer;
  const nodes = [];
  let done = start;
  ranges.forEach((range, n) => {
    const [from, to] = [Math.max(range[0], done), Math.min(range[1], end)];
    if (from >= to) return;
    nodes.push(...layered(points, done, from, inner), wrap(layered(points, from, to, inner), range, n));
    done = to;
  });
  return [...nodes, ...layered(points, done, end, inner)];
}

const spanOf = (className) => (children) => element("span", className, ...children);
const hitLayer = (ranges) => [ranges, (children) => element("mark", "", ...children)];
const inLanguage = (node, side) => Object.assign(node, { dir: side.direction, lang: side.language });
const excerpt = (side, [start, end]) => Array.from(side.text).slice(start, end).join("");

function highlighted(text, pattern) {
  const points = Array.from(text);
  return layered(points, 0, points.length, [hitLayer(hits(text, pattern))]);
}

// An inline tag's kind is stated. That of a tag within the text, such as <b>, is seen from its slashes.
function kindOf(side, tag) {
  const text = excerpt(side, tag);
  return tag[2] ?? (text.startsWith("</") ? "close" : /^<[^]*[^/]>$/.test(text) ? "open" : "standalone");
}

// In right-to-left text, the pairs of tags around Latin words must run with those words, or their halves drift apart.
function tagsAroundLatin(side) {
  const tags = [...side.codes, ...side.placeholders].sort((a, b) => a[0] - b[0]);
  const prose = Array.from(side.text);
  for (const [start, end] of tags) prose.fill("", start, end);
  const [opened, found] = [[], new Set()];
  for (const tag of tags) {
    const kind = kindOf(side, tag);
    if (kind === "open") opened.push(tag);
    if (kind !== "close" || !opened.length) continue;
    const opening = opened.pop();
    const content = prose.slice(opening[1], tag[0]).join("");
    if (/^\s*\p{L}/u.test(content) && !RIGHT_TO_LEFT_LETTER.test(content)) found.add(opening).add(tag);
  }
  return found;
}

// `layers` set off ranges of the text, the outermost first. `found` are the ranges that the search has found.
function passage(side, layers, found = []) {
  const points = Array.from(side.text); // offsets count code points, and a string's indices do not
  const latin = side.direction === "rtl" ? tagsAroundLatin(side) : new Set();
  const tagNode = (className, children, tag) => element("span", latin.has(tag) ? `${className} latin` : className, ...children);
  const codeNode = (_, code) => {
    const [start, end] = code;
    const isWhole = end - start <= LONGEST_CODE || found.some(([from, to]) => from < end && start < to);
    const shown = isWhole ? layered(points, start, end, [hitLayer(found)]) : [excerpt(side, [start, start + LONGEST_CODE - 1]), "…"];
    return Object.assign(tagNode("code", shown, code), { title: excerpt(side, code) });
  };
  const placeholders = [side.placeholders, (children, range) => tagNode("placeholder", children, range)];
  const nodes = layered(points, 0, points.length, [[side.codes, codeNode], placeholders, ...layers, hitLayer(found)]);
  return inLanguage(element("div", "text", ...nodes), side);
}

// An English sentence, in which each quotation keeps its own direction and place.
function withQuotations(sentence) {
  return sentence.split(sentence.includes("“") ? /(?<=“)([^“]+)(?=”)/ : /(?<=")([^"]+)(?=")/).map((part) => {
    if (!RIGHT_TO_LEFT_LETTER.test(part)) return part;
    return Object.assign(element("bdi", "", part), { dir: runsRightToLeft(part) ? "rtl" : "ltr" });
  });
}

// Where to find the segment in the user's own tool. A position beside the file's own id could lead to another unit.
function placeOf(row, pattern) {
  const name = (className, ...children) => element("div", className, element("bdi", "", ...children));
  const number = row.number || (row.ownId ? "" : String(row.position ?? ""));
  return [
    number && element("b", "number", ...highlighted(number, row.number ? pattern : null)),
    row.ownId && name(number ? "id" : "id first", ...highlighted(row.ownId, pattern)),
    row.key && row.key !== row.ownId && name("key", ...highlighted(row.key, pattern)),
    row.file && name("file", row.file),
  ].filter(Boolean);
}

function download(name, type, ...content) {
  Object.assign(element("a"), { href: URL.createObjectURL(new Blob(content, { type })), download: name }).click();
}
