// The pane that shows one job.

/** @type {(job: Job | undefined) => void} */
function showDetail(job) {
  byId("detail").replaceChildren(...(job ? describe(job) : [element("p", { class: "faint" }, "No job to show.")]));
  byId("detail").scrollTop = 0;
}

/** @type {(job: Job) => Node[]} */
function describe(job) {
  const detail = detailOf(job);
  const problems = detail.problems ?? [];
  const facts = [
    `suite ${job.suite}`,
    job.section,
    job.kind && `class ${job.kind}`,
    job.cached ? "cached" : job.seconds > 0 && duration(job.seconds),
    job.excused && "outside the ratchet, so it does not count",
  ];
  const repeatsProblem = problems.some((problem) => problem.message === job.reason);
  /** @type {[string, string | undefined][]} */
  const blocks = [
    ...(detail.excerpts ?? []),
    ["Results", detail.parts?.map((part) => `${part.ok ? "ok" : "not ok"}  ${part.name}`).join("\n")],
    ["Collected", detail.marks?.map((mark) => `${mark.detector}: ${mark.line}`).join("\n")],
    ["Processes left running", detail.leaked ? `${detail.leaked} killed` : ""],
    ["Step", detail.command],
    ["Kept", detail.kept],
    ["Rerun", detail.rerun],
    ["By hand", detail.script],
  ];
  const leftOut = "The page had no room for this job's details. The JSON report has them.";
  return [
    element("h2", {}, element("span", { class: `badge ${tone(job)}` }, job.verdict), " ", title(job)),
    element("p", { class: "faint" }, facts.filter(Boolean).join(" · ")),
    job.reason && !repeatsProblem && element("p", {}, job.reason),
    job.detail === false && element("p", { class: "faint" }, leftOut),
    ...problems.flatMap(describeProblem),
    ...blocks.flatMap(([label, text]) => (text ? describeBlock(label, text) : [])),
  ].filter((part) => part instanceof Node);
}

/** @type {(label: string, text: string) => Node[]} */
function describeBlock(label, text) {
  return [element("h3", {}, label), element("pre", { class: label.startsWith("screen") ? "screen" : "" }, text)];
}

/** @type {(problem: Problem) => (Node | false | "")[]} */
function describeProblem({ message, place, diff, note }) {
  const where = place ? ` ${place.file}${place.line ? `:${place.line}` : ""}` : "";
  return [
    element("h3", {}, message, element("span", { class: "faint" }, where)),
    diff.length > 0 && sideBySide(diff),
    note && element("pre", {}, note),
  ];
}

/** @type {(lines: Line[]) => Node} */
function sideBySide(lines) {
  /** @type {(...cells: Node[]) => Node} */
  const row = (...cells) => element("tr", {}, ...cells);
  const table = element("table", { class: "diff" }, row(element("th", {}, "expected"), element("th", {}, "actual")));
  /** @type {string[]} */
  let expected = [];
  /** @type {string[]} */
  let actual = [];
  /** @type {string[]} */
  let gaps = [];
  const flush = () => {
    for (let at = 0; at < Math.max(expected.length, actual.length); at++) {
      table.append(row(changed(expected[at], actual[at], "red"), changed(actual[at], expected[at], "green")));
    }
    for (const gap of new Set(gaps)) table.append(row(element("td", { class: "gap", colspan: 2 }, gap)));
    [expected, actual, gaps] = [[], [], []];
  };
  for (const { side, text } of lines) {
    // A gap can stand between a long run of expected lines and the actual ones that go beside them.
    const completesPair = side === "actual" && expected.length > 0 && actual.length === 0;
    if (side === "both" || (gaps.length > 0 && side !== "gap" && !completesPair)) flush();
    if (side === "both") table.append(row(element("td", {}, text), element("td", {}, text)));
    else ({ expected, actual, gap: gaps })[side].push(text);
  }
  flush();
  return table;
}

// Marks what lies between the start and the end that the two lines share.
/** @type {(text: string | undefined, counterpart: string | undefined, colour: string) => Node} */
function changed(text, counterpart, colour) {
  if (text === undefined) return element("td", {});
  if (counterpart === undefined) return element("td", { class: colour }, text);
  const [own, other] = [[...text], [...counterpart]];
  const shortest = Math.min(own.length, other.length);
  let start = 0;
  while (start < shortest && own[start] === other[start]) start++;
  let end = 0;
  while (end < shortest - start && own.at(-1 - end) === other.at(-1 - end)) end++;
  /** @type {(from: number, to?: number) => string} */
  const slice = (from, to) => own.slice(from, to).join("");
  const middle = element("mark", {}, slice(start, own.length - end));
  return element("td", { class: colour }, slice(0, start), middle, slice(own.length - end));
}
