// The report's data, and what every view shares. Text reaches the page only as text nodes.

/**
 * @typedef {{ suite: string, name: string, engine: string, verdict: string, reason: string, section: string,
 *   kind: string, red: boolean, excused: boolean, cached: number, worker: number, start: number,
 *   seconds: number, detail: number | null | false, text?: string }} Job
 * @typedef {{ suite: string, name: string, jobs: Job[] }} Case
 * @typedef {{ side: "both" | "expected" | "actual" | "gap", text: string }} Line
 * @typedef {{ message: string, place: { file: string, line: number } | null, diff: Line[], note: string }} Problem
 * @typedef {{ problems?: Problem[], excerpts?: [string, string][], parts?: { ok: boolean, name: string }[],
 *   marks?: { detector: string, line: string }[], leaked?: number, command?: string, kept?: string,
 *   rerun?: string, script?: string }} Detail
 * @typedef {{ conclusion: string, seconds: number, shard: number[] | null, problems: string[], notices: string[],
 *   texts: string[], jobs: [number[], number[], number, number[], Job["detail"]][] }} Data
 * @typedef {Node | string} Content
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {(tag: string, attributes: Record<string, unknown>, ...children: Content[]) => HTMLElement} */
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** @type {Data} */
const report = JSON.parse(byId("data").textContent);
const GREEN = new Set(["pass", "xfail", "skip"]);

/** @type {Job[]} */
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

/** @type {Case[]} */
const cases = [];
for (const job of jobs) {
  const last = cases.at(-1);
  if (last?.suite === job.suite && last.name === job.name) last.jobs.push(job);
  else cases.push({ suite: job.suite, name: job.name, jobs: [job] });
}

/** @type {string[] | undefined} */
let detailLines;

/** @type {(job: Job) => Detail} */
function detailOf(job) {
  if (typeof job.detail !== "number") return {};
  detailLines ??= byId("details").textContent.split("\n");
  return JSON.parse(detailLines[job.detail]);
}

/** @type {<T, K>(items: T[], key: (item: T) => K) => Map<K, T[]>} */
function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name).push(item);
    else groups.set(name, [item]);
  }
  return groups;
}

/** @type {<T, K>(items: T[], key: (item: T) => K) => K[]} */
const distinct = (items, key) => [...new Set(items.map(key))];
/** @type {(number: number) => string} */
const figure = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
/** @type {(job: Job) => string} */
const title = (job) => `${job.name} [${job.engine}]`;
/** @type {(job: Job) => string} */
const tone = (job) => (job.red ? "red" : job.verdict === "pass" ? "green" : "amber");

/** @type {(seconds: number) => string} */
function duration(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(1)} s`;
  return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

/** @type {(text: string, action: () => void) => HTMLElement} */
function link(text, action) {
  const button = element("button", { class: "link" }, text);
  button.addEventListener("click", action);
  return button;
}

// A cell is text, a node, or a whole `td`.
/** @type {(caption: string, headings: string[], rows: Content[][]) => HTMLElement} */
function figures(caption, headings, rows) {
  /** @type {(content: Content) => HTMLElement} */
  const cell = (content) => (content instanceof HTMLTableCellElement ? content : element("td", {}, content));
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  const table = element("table", { class: "figures" }, element("caption", {}, caption), head);
  for (const row of rows) table.append(element("tr", {}, ...row.map(cell)));
  return table;
}
