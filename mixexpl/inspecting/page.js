"use strict";
// Text from the data only ever becomes text nodes, never markup.

const BATCH = 50;
const DIFF_TAGS = new Map([["+", "ins"], ["-", "del"]]);

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const colours = new Map(data.colours);
const summaries = new Map(data.summaries);
const number = (value) => value.toLocaleString("en");
const plural = (count) => `${number(count)} pair${count === 1 ? "" : "s"}`;

const facets = {
  corpus: (pair) => [pair.corpus],
  split: (pair) => [pair.split],
  operation: (pair) => pair.operations,
};
let matches = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function tinted(node, colour) {
  if (colour) node.style.setProperty("--tint", colour);
  return node;
}

const nameTag = (operation) => tinted(element("b", "name", operation), colours.get(operation));

function plainText(pieces) {
  return pieces.map((piece) => (typeof piece === "string" ? piece : plainText(piece[1]))).join("");
}

function markedText(pieces) {
  return pieces.map((piece) => {
    if (typeof piece === "string") return piece;
    const [operation, inside] = piece;
    const node = DIFF_TAGS.has(operation)
      ? element(DIFF_TAGS.get(operation), "", ...markedText(inside))
      : element("mark", operation === "shuffle" ? "moved" : "", ...markedText(inside));
    // The style sheet shows the name, which keeps it out of copied text.
    node.dataset.operation = operation;
    return tinted(node, colours.get(operation));
  });
}

function card(pair) {
  const tags = [pair.corpus, pair.split, pair.status].filter(Boolean).join(" · ");
  const head = element("h2", "", pair.id, element("small", "", tags));
  head.append(element("span", "operations", ...pair.operations.map(nameTag)));
  const texts = element("dl");
  for (const [label, pieces] of pair.passages) {
    const text = element("dd", label.toLowerCase(), ...markedText(pieces));
    text.dir = "auto";
    texts.append(element("dt", "", label), text);
  }
  const article = element("article", pair.refined ? "refined" : "", head, texts);
  if (pair.edits.length) {
    const steps = pair.edits.map(([name, what]) => element("li", "", nameTag(name), " ", what));
    const title = element("summary", "", `${pair.refined ? "Changes" : "Edits"}, in order`);
    article.append(element("details", "", title, element("ol", "", ...steps)));
  }
  return article;
}

function chart({ title, bars }) {
  const top = Math.max(...bars.map((bar) => bar.count));
  const rows = bars.map(({ label, count, colour }) => {
    const bar = tinted(element("div", "bar"), colour);
    bar.style.width = count ? `max(2px, ${(100 * count) / top}%)` : "0";
    const cells = [element("th", "", label), element("td", "", number(count))];
    return element("tr", "", ...cells, element("td", "", bar));
  });
  return element("table", "", element("caption", "", title), ...rows);
}

function showMore() {
  const shown = byId("pairs").childElementCount;
  byId("pairs").append(...matches.slice(shown, shown + BATCH).map(card));
  byId("more").hidden = shown + BATCH >= matches.length;
}

function update() {
  const search = byId("search").value.toLowerCase();
  const chosen = Object.keys(facets).filter((facet) => byId(facet).value);
  matches = data.pairs.filter(
    (pair) =>
      chosen.every((facet) => facets[facet](pair).includes(byId(facet).value)) &&
      pair.searched.includes(search),
  );
  byId("count").value = `${number(matches.length)} of ${plural(data.pairs.length)}`;
  byId("pairs").replaceChildren();
  showMore();

  const corpus = byId("corpus").value;
  const summary = summaries.get(corpus);
  const title = element("h2", "", corpus || "Overall", element("small", "", plural(summary.pairs)));
  byId("charts").replaceChildren(title, ...summary.charts.map(chart));
}

for (const pair of data.pairs) {
  const texts = pair.passages.map(([, pieces]) => plainText(pieces));
  pair.searched = [pair.id, pair.status, ...texts].join("\n").toLowerCase();
}
for (const [facet, namesOf] of Object.entries(facets)) {
  const names = [...new Set(data.pairs.flatMap(namesOf))].filter(Boolean);
  if (facet !== "split") names.sort();
  byId(facet).append(...names.map((name) => new Option(name, name)));
  byId(facet).hidden = names.length === 0;
}
if (data.pairs.some((pair) => pair.refined)) byId("operation").options[0].text = "All changes";
byId("filters").addEventListener("input", update);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
update();
