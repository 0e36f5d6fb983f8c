// The header, the choice of view, and the keys that work everywhere.

/** @type {Record<string, () => void>} */
const VIEWS = { jobs: () => grid.focus(), conformance: drawConformance, timeline: drawTimeline };
const viewButtons = [...document.querySelectorAll("button")].map((button) => ({ button, own: button.dataset.view ?? "" }));

/** @type {(name: string) => void} */
function showView(name) {
  for (const { button, own } of viewButtons) {
    const isChosen = own === name;
    button.setAttribute("aria-pressed", String(isChosen));
    byId(own).hidden = !isChosen;
    if (isChosen) button.focus();
  }
  VIEWS[name]();
}

function drawHeader() {
  const conclusion = report.conclusion === "unproven" ? "proves nothing" : report.conclusion;
  document.title = `crosscheck: ${conclusion}`;
  byId("conclusion").textContent = conclusion;
  byId("conclusion").className = `badge ${conclusion === "green" ? "green" : "red"}`;
  const groups = groupBy(jobs, (job) => (job.excused ? "failing outside the ratchet" : job.verdict));
  const tallies = [...groups].sort(([, a], [, b]) => b.length - a.length);
  const cached = jobs.filter((job) => job.cached).length;
  const totals = [
    report.shard && `shard ${report.shard.join("/")}`,
    `${count(jobs.length, "job")} in ${duration(report.seconds)}`,
    ...tallies.map(([name, members]) => `${figure(members.length)} ${name}`),
    cached && `${figure(cached)} cached`,
  ];
  byId("totals").textContent = totals.filter(Boolean).join(" · ");
  const messages = byId("messages");
  for (const problem of report.problems) messages.append(element("li", { class: "red" }, problem));
  for (const notice of report.notices) messages.append(element("li", { class: "amber" }, notice));
  messages.hidden = !messages.hasChildNodes();
}

/** @type {(action: () => void) => void} */
function inJobs(action) {
  showView("jobs");
  action();
}

/** @type {Map<string, () => void>} */
const KEYS = new Map([
  ["/", () => inJobs(() => byId("search").focus())],
  ["n", () => inJobs(() => selectFailure(1))],
  ["p", () => inJobs(() => selectFailure(-1))],
  ["Escape", () => showView("jobs")],
]);
Object.keys(VIEWS).forEach((name, index) => KEYS.set(String(index + 1), () => showView(name)));

addEventListener("keydown", (event) => {
  const isTyping = document.activeElement?.matches("input, select") && event.key !== "Escape";
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !KEYS.has(event.key)) return;
  event.preventDefault();
  KEYS.get(event.key)?.();
});
for (const { button, own } of viewButtons) button.addEventListener("click", () => showView(own));
byId("theme").addEventListener("change", () => {
  document.documentElement.style.colorScheme = control("theme").value;
  drawLanes();
});

drawHeader();
fillFilters();
showView("jobs");
// Whoever opens a red report has come for its failures.
setFilters({ verdict: jobs.some((job) => job.red) ? "failing" : "" });
