// What each worker did and when. The tables below the picture say the same to a keyboard.

const LANE = 28;
const LABELS = 80;
const AXIS = 24;
const MOST_SLOW = 15;
const canvas = /** @type {HTMLCanvasElement} */ (byId("lanes"));
const timed = jobs.filter((job) => !job.cached && job.seconds > 0);
const lanes = [...groupBy(timed, (job) => job.worker)].sort(([a], [b]) => a - b);
const span = timed.reduce((most, job) => Math.max(most, job.start + job.seconds), report.seconds) || 1;

// A canvas takes no CSS variables, so it borrows the colour that one computes to.
/** @type {(name: string) => string} */
function colour(name) {
  canvas.style.color = `var(--${name})`;
  return getComputedStyle(canvas).color;
}

/** @type {(seconds: number) => number} */
const across = (seconds) => LABELS + (seconds / span) * (canvas.clientWidth - LABELS);

function drawLanes() {
  if (byId("timeline").hidden) return;
  const height = lanes.length * LANE + AXIS;
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [canvas.clientWidth, height].map((size) => size * devicePixelRatio);
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.fillStyle = colour("faint");
  lanes.forEach(([worker], lane) => pen.fillText(`worker ${worker + 1}`, 0, AXIS + lane * LANE + 17));
  const magnitude = 10 ** Math.floor(Math.log10(span / 2));
  const tick = span / magnitude > 10 ? 2 * magnitude : magnitude;
  for (let at = 0; at < span; at += tick) {
    pen.fillRect(across(at), 4, 1, AXIS - 6);
    pen.fillText(at ? duration(at) : "0", across(at) + 4, 15);
  }
  // Red goes last, so that no crowd of passes covers a failure.
  for (const name of ["green", "amber", "red"]) {
    pen.fillStyle = colour(name);
    lanes.forEach(([, own], lane) => {
      for (const job of own.filter((job) => tone(job) === name)) {
        const width = across(job.seconds) - LABELS;
        pen.fillRect(across(job.start), AXIS + lane * LANE + 2, Math.max(width - 1, 1), LANE - 6);
      }
    });
  }
}

/** @type {(event: MouseEvent) => Job | undefined} */
function jobUnder({ offsetX, offsetY }) {
  const own = lanes[Math.floor((offsetY - AXIS) / LANE)]?.[1];
  return own?.find((job) => across(job.start) <= offsetX + 1 && offsetX <= across(job.start + job.seconds));
}

/** @type {(job: Job) => void} */
function openJob(job) {
  showView("jobs");
  selectJob(job);
}

function drawTimeline() {
  drawLanes();
  if (timed.length === 0) return byId("timings").replaceChildren("No job ran a step.");
  const slowest = timed.toSorted((a, b) => b.seconds - a.seconds).slice(0, MOST_SLOW);
  /** @type {(job: Job) => Content[]} */
  const slow = (job) => [link(title(job), () => openJob(job)), duration(job.start), duration(job.seconds)];
  /** @type {(own: Job[]) => string} */
  const busy = (own) => duration(own.reduce((sum, job) => sum + job.seconds, 0));
  /** @type {(lane: [number, Job[]]) => Content[]} */
  const worker = ([number, own]) => [`worker ${number + 1}`, figure(own.length), busy(own)];
  byId("timings").replaceChildren(
    figures("Slowest jobs", ["Job", "Start", "Time"], slowest.map(slow)),
    figures("Workers", ["Worker", "Jobs", "Busy"], lanes.map(worker)),
  );
}

canvas.addEventListener("mousemove", (event) => {
  const job = jobUnder(event);
  byId("pointed").textContent = job ? `${title(job)}: ${job.verdict} in ${duration(job.seconds)}` : "";
  canvas.style.cursor = job ? "pointer" : "";
});
canvas.addEventListener("click", (event) => {
  const job = jobUnder(event);
  if (job) openJob(job);
});
addEventListener("resize", drawLanes);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawLanes);
