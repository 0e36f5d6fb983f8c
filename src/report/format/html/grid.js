// The grid of cases by engines, and its filters.

const ROW = 26;
const grid = byId("grid");
const suites = distinct(jobs, (job) => job.suite);
const FILTERS = ["search", "verdict", "suite", "engine", "section"];
/** @type {{ cases: Case[], engines: string[], row: number, column: number }} */
const view = { cases: [], engines: [], row: 0, column: 0 };

/** @typedef {(job: Job, own: Job[]) => boolean} Test */

/** @type {(own: Job[]) => boolean} */
const differs = (own) => own.some((job) => job.verdict !== own[0].verdict);
/** @type {Map<string, Test>} */
const KINDS = new Map([
  ["failing", (job) => job.red],
  ["failing outside the ratchet", (job) => job.excused],
  ["engines differ", (_, own) => differs(own)],
  ["cached", (job) => job.cached > 0],
]);

/** @type {(id: string, all: string, values: string[]) => void} */
function fillSelect(id, all, values) {
  const select = byId(id);
  select.append(new Option(all, ""));
  for (const value of values) select.append(new Option(value, value));
  select.hidden = values.length < 2;
}

function fillFilters() {
  /** @type {(test: Test) => boolean} */
  const occurs = (test) => cases.some(({ jobs }) => jobs.some((job) => test(job, jobs)));
  const kinds = [...KINDS].filter(([, test]) => occurs(test)).map(([kind]) => kind);
  fillSelect("verdict", "All verdicts", [...kinds, ...distinct(jobs, (job) => job.verdict)]);
  fillSelect("suite", "All suites", suites);
  fillSelect("engine", "All engines", distinct(jobs, (job) => job.engine));
  fillSelect("section", "All sections", distinct(jobs, (job) => job.section).filter(Boolean));
}

/** @type {(values: Record<string, string>) => void} */
function setFilters(values) {
  for (const id of FILTERS) control(id).value = values[id] ?? "";
  applyFilters();
}

// A case is shown, with its other engines beside it, if one of its jobs passes every filter.
function applyFilters() {
  const [search, verdict, suite, engine, section] = FILTERS.map((id) => control(id).value);
  const words = search.toLowerCase().split(" ").filter(Boolean);
  /** @type {Test} */
  const hasVerdict = KINDS.get(verdict) ?? ((job) => !verdict || job.verdict === verdict);
  /** @type {(job: Job, word: string) => boolean} */
  const hasWord = (job, word) => (job.text ??= `${job.name} ${job.reason}`.toLowerCase()).includes(word);
  /** @type {Test} */
  const matches = (job, own) =>
    (!suite || job.suite === suite) &&
    (!engine || job.engine === engine) &&
    (!section || job.section === section) &&
    hasVerdict(job, own) &&
    words.every((word) => hasWord(job, word));
  view.cases = cases.filter(({ jobs }) => jobs.some((job) => matches(job, jobs)));
  view.engines = engine ? [engine] : distinct(view.cases.flatMap(({ jobs }) => jobs), (job) => job.engine);

  /** @type {(text: string) => Node} */
  const heading = (text) => element("div", { role: "columnheader", title: text }, text);
  byId("columns").replaceChildren(heading("Case"), ...view.engines.map(heading));
  byId("shown").textContent = `${figure(view.cases.length)} of ${count(cases.length, "case")}`;
  byId("rows").style.height = `${view.cases.length * ROW}px`;
  byId("panes").style.setProperty("--engines", String(Math.max(view.engines.length, 1)));
  grid.setAttribute("aria-rowcount", String(view.cases.length + 1));
  const first = view.cases[0]?.jobs.filter((job, _, own) => matches(job, own)) ?? [];
  select(0, view.engines.indexOf((first.find((job) => job.red) ?? first[0])?.engine));
}

/** @type {(row: number, column: number) => Job | undefined} */
const jobAt = (row, column) => view.cases[row]?.jobs.find((job) => job.engine === view.engines[column]);

function drawRows() {
  const first = Math.max(Math.floor(grid.scrollTop / ROW) - 5, 0);
  const shown = view.cases.slice(first, first + Math.ceil(grid.clientHeight / ROW) + 10);
  byId("rows").replaceChildren(...shown.map((_, offset) => drawRow(first + offset)));
}

/** @type {(row: number) => Node} */
function drawRow(row) {
  const { suite, name } = view.cases[row];
  const label = element("bdi", { dir: "ltr" }, name);
  if (suites.length > 1) label.prepend(element("span", { class: "faint" }, `${suite}  `));
  const cells = view.engines.map((_, column) => {
    const job = jobAt(row, column);
    const isSelected = row === view.row && column === view.column;
    const cell = element("div", { role: "gridcell", id: `cell-${row}-${column}`, "aria-selected": isSelected });
    cell.addEventListener("click", () => select(row, column));
    if (job) Object.assign(cell, { className: tone(job), textContent: job.excused ? `(${job.verdict})` : job.verdict });
    return cell;
  });
  const header = element("div", { role: "rowheader", title: name }, label);
  header.addEventListener("click", () => select(row, view.column));
  return element("div", { role: "row", "aria-rowindex": row + 2, style: `top: ${row * ROW}px` }, header, ...cells);
}

/** @type {(row: number, column: number) => void} */
function select(row, column) {
  /** @type {(value: number, least: number, most: number) => number} */
  const clamp = (value, least, most) => Math.max(Math.min(value, most), least);
  view.row = clamp(row, 0, view.cases.length - 1);
  view.column = clamp(column, 0, view.engines.length - 1);
  // The headings cover one row at the top.
  grid.scrollTop = clamp(grid.scrollTop, (view.row + 2) * ROW - grid.clientHeight, view.row * ROW);
  drawRows();
  const id = `cell-${view.row}-${view.column}`;
  byId(id)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  grid.setAttribute("aria-activedescendant", id);
  showDetail(jobAt(view.row, view.column));
}

/** @type {(job: Job) => void} */
function selectJob(job) {
  setFilters({});
  select(cases.findIndex(({ jobs }) => jobs.includes(job)), view.engines.indexOf(job.engine));
}

// Wraps around. `step` is 1 or -1.
/** @type {(step: number) => void} */
function selectFailure(step) {
  const width = view.engines.length;
  const size = view.cases.length * width;
  for (let distance = 1; distance <= size; distance++) {
    const at = (view.row * width + view.column + step * distance + size) % size;
    const [row, column] = [Math.floor(at / width), at % width];
    if (jobAt(row, column)?.red) return select(row, column);
  }
}

/** @type {(event: KeyboardEvent) => void} */
function moveByKey(event) {
  const page = Math.max(Math.floor(grid.clientHeight / ROW) - 2, 1);
  const move = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [-Infinity, 0],
    End: [Infinity, 0],
  }[event.key];
  if (event.key === "Enter") byId("detail").focus();
  if (!move || event.altKey || event.metaKey) return;
  event.preventDefault();
  select(view.row + move[0], view.column + move[1]);
}

grid.style.setProperty("--row", `${ROW}px`);
grid.addEventListener("keydown", moveByKey);
grid.addEventListener("scroll", drawRows);
new ResizeObserver(drawRows).observe(grid);
byId("filters").addEventListener("input", applyFilters);
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && grid.focus());
