// For each suite: passes out of the jobs that ran, by section and by class.

function drawConformance() {
  const tables = [...groupBy(jobs, (job) => job.suite)].map(([suite, own]) => conformanceTable(suite, own));
  byId("conformance").replaceChildren(...tables);
}

/** @type {(suite: string, own: Job[]) => Node} */
function conformanceTable(suite, own) {
  const engines = distinct(own, (job) => job.engine);
  /** @type {(label: Content, members: Job[]) => Content[]} */
  const row = (label, members) => [label, ...engines.map((engine) => share(members.filter((job) => job.engine === engine)))];
  /** @type {(key: (job: Job) => string) => [string, Job[]][]} */
  const named = (key) => [...groupBy(own, key)].filter(([name]) => name);
  /** @type {(text: string, section: string) => Node} */
  const opener = (text, section) =>
    link(text, () => {
      showView("jobs");
      setFilters({ suite, section });
    });
  return figures(suite, ["Section", ...engines], [
    row(opener("all", ""), own),
    ...named((job) => job.kind).map(([kind, members]) => row(`class ${kind}`, members)),
    ...named((job) => job.section).map(([section, members]) => row(opener(section, section), members)),
  ]);
}

/** @type {(members: Job[]) => Node} */
function share(members) {
  /** @type {(verdict: string) => number} */
  const tally = (verdict) => members.filter((job) => job.verdict === verdict).length;
  const [passed, skipped] = [tally("pass"), tally("skip")];
  const ran = members.length - skipped;
  if (ran === 0) return element("td", { class: "faint" }, skipped ? `${figure(skipped)} skipped` : "–");
  // Rounded down, so that 100% means all.
  const percent = `${Math.floor((1000 * passed) / ran) / 10}%`;
  const text = `${figure(passed)}/${figure(ran)} · ${percent}`;
  return element("td", { class: "share", style: `--share: ${percent}` }, text);
}
