//! One page that holds its own data, style and script. The script draws only the rows in view.

use std::io::{self, Write};

use foldhash::HashMap;
use serde::Serialize;

use super::{conclusion, line, run_problems};
use crate::judge::Verdict;
use crate::report::{Detail, Record, Report, failure};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// In the order that they run.
const SCRIPTS: [&str; 6] = [
    include_str!("data.js"),
    include_str!("detail.js"),
    include_str!("grid.js"),
    include_str!("conformance.js"),
    include_str!("timeline.js"),
    include_str!("page.js"),
];
/// More details than this would keep the page from opening quickly.
const MOST_DETAIL_BYTES: usize = 16 << 20;

/// What `data.js` reads.
#[derive(Serialize)]
struct Data {
    conclusion: &'static str,
    seconds: f64,
    shard: Option<[usize; 2]>,
    problems: Vec<String>,
    notices: Vec<String>,
    texts: Vec<String>,
    jobs: Vec<Row>,
}

/// Indexes into `texts` for the suite, case, engine, verdict, reason, section and class; whether it is
/// cached, and counts; its worker; its start and length in microseconds; and its line in the details.
#[derive(Serialize)]
struct Row([usize; 7], [u8; 2], u16, [u64; 2], Explained);

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
enum Explained {
    /// `null` for a job with nothing to add.
    At(Option<usize>),
    /// `false`: there was no room.
    LeftOut(bool),
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (details, explained) = details(report)?;
    let data = inert_json(&data(report, explained))?;
    let script = SCRIPTS.concat();
    let (head, body) = PAGE.split_once("</head>").unwrap_or_default();
    write!(out, "{head}<style>\n{STYLE}</style>\n</head>{body}")?;
    writeln!(out, r#"<script id="data" type="application/json">{data}</script>"#)?;
    writeln!(out, r#"<script id="details" type="text/plain">{details}</script>"#)?;
    writeln!(out, "<script>\n\"use strict\";\n{script}</script>")
}

/// With no `<` in it, nothing can end the element that holds it.
fn inert_json(value: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', r"\u003c"))
}

fn data(report: &Report, explained: Vec<Explained>) -> Data {
    let mut texts = Vec::new();
    let mut indexes: HashMap<&str, usize> = HashMap::default();
    let mut jobs = Vec::with_capacity(report.jobs.len());
    for (job, explained) in report.jobs.iter().zip(explained) {
        let [section, class] = job.detail.as_ref().map_or([""; 2], |detail| {
            [&detail.section, &detail.class].map(|text| text.as_deref().unwrap_or_default())
        });
        let own = [&*job.suite, &*job.case, &*job.engine, job.verdict.name(), &*job.reason, section, class];
        let own = own.map(|text| {
            *indexes.entry(text).or_insert_with(|| {
                texts.push(line(text));
                texts.len() - 1
            })
        });
        let times = [job.start, job.seconds].map(|seconds| (f64::from(seconds) * 1e6) as u64);
        jobs.push(Row(own, [job.cached, job.counts].map(u8::from), job.worker, times, explained));
    }
    Data {
        conclusion: conclusion(report),
        seconds: report.seconds,
        shard: report.shard,
        problems: run_problems(report).into_iter().map(|(_, message)| message).collect(),
        notices: report.notices.iter().map(|notice| line(notice)).collect(),
        texts,
        jobs,
    }
}

/// A line of JSON for each job that has more to say, which the page parses when the job is opened.
fn details(report: &Report) -> io::Result<(String, Vec<Explained>)> {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        detail: &'a Detail,
        rerun: String,
    }
    let mut order: Vec<usize> = (0..report.jobs.len()).collect();
    // Where room runs out, it goes to the jobs that make the run red.
    order.sort_by_key(|index| !report.jobs[*index].is_red());
    let (mut lines, mut count) = (String::new(), 0);
    let mut explained = vec![Explained::At(None); report.jobs.len()];
    for index in order {
        let job = &report.jobs[index];
        let Some(detail) = detail_to_show(job) else { continue };
        explained[index] = Explained::LeftOut(false);
        if lines.len() < MOST_DETAIL_BYTES {
            lines += &inert_json(&Line {
                detail,
                rerun: failure::rerun(&failure::with_variables("crosscheck", &report.variables), job, true),
            })?;
            lines.push('\n');
            explained[index] = Explained::At(Some(count));
            count += 1;
        }
    }
    Ok((lines, explained))
}

/// A section or a class alone is in the job's row already.
fn detail_to_show(job: &Record) -> Option<&Detail> {
    job.detail.as_deref().filter(|detail| {
        let has_findings = detail.leaked.is_some() || !detail.marks.is_empty() || !detail.parts.is_empty();
        job.verdict > Verdict::Skip || has_findings || !detail.excerpts.is_empty()
    })
}
