// The report's data, and what every view shares. Text reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const report = JSON.parse(byId("data").textContent);
const GREEN = new Set(["pass", "xfail", "skip"]);

const jobs = report.jobs.map(([texts, [cached, counts], worker, [start, length], detail]) => {
  const [suite, name, engine, verdict, reason, section, kind] = texts.map((index) => report.texts[index]);
  const red = Boolean(counts) && !GREEN.has(verdict);
  const excused = !counts && !GREEN.has(verdict);
  return {
    suite, name, engine, verdict, reason, section, kind, red, excused, cached, worker, detail,
    start: start / 1e6,
    seconds: length / 1e6,
  };
});

const cases = [];
for (const job of jobs) {
  const last = cases.at(-1);
  if (last?.suite === job.suite && last.name === job.name) last.jobs.push(job);
  else cases.push({ suite: job.suite, name: job.name, jobs: [job] });
}

let detailLines;

function detailOf(job) {
  if (typeof job.detail !== "number") return {};
  detailLines ??= byId("details").textContent.split("\n");
  return JSON.parse(detailLines[job.detail]);
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name).push(item);
    else groups.set(name, [item]);
  }
  return groups;
}

const distinct = (items, key) => [...new Set(items.map(key))];
const figure = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const title = (job) => `${job.name} [${job.engine}]`;
const tone = (job) => (job.red ? "red" : job.verdict === "pass" ? "green" : "amber");

function duration(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(1)} s`;
  return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

function link(text, action) {
  const button = element("button", { class: "link" }, text);
  button.addEventListener("click", action);
  return button;
}

// A cell is text, a node, or a whole `td`.
function figures(caption, headings, rows) {
  const cell = (content) => (content.tagName === "TD" ? content : element("td", {}, content));
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  const table = element("table", { class: "figures" }, element("caption", {}, caption), head);
  for (const row of rows) table.append(element("tr", {}, ...row.map(cell)));
  return table;
}
