//! Evidence tables: the cases that each feature rests on have to exist, and then to pass.

use foldhash::{HashMap, HashSet};

use crate::config::evidence::{Evidence, FeatureTable};
use crate::diagnostic::{Diagnostic, Place};
use crate::judge::Verdict;
use crate::plan::{JobId, Plan};
use crate::read::Context;
use crate::read::table::{Column, Content, Row, Table, same_name, shown};
use crate::report::Record;

/// A suggestion costs a pass over all cases.
const MOST_SUGGESTIONS: usize = 10;

type Problems = Vec<Diagnostic>;

/// For each case's name, the features that rest on it.
#[derive(Default)]
pub struct Claims(HashMap<String, Vec<Claim>>);

struct Claim {
    feature: String,
    place: Place,
}

impl Claims {
    /// Reads the tables. What needs every case is checked only if the plan has read them all.
    pub fn read(plan: &Plan) -> Result<Self, Problems> {
        let project = plan.world.project;
        let (mut claims, mut problems) = (Self::default(), Vec::new());
        for evidence in &project.evidence {
            let context = plan.world.context(&project.suites[0], None);
            let tables = read_tables(&context, &evidence.table)?;
            problems.extend(tables.iter().flat_map(|table| unknown_columns(table, evidence)));
            let features = features_of(&tables, &evidence.table, &mut problems);
            for (table, row, feature) in &features {
                claims.add_row(evidence, table, row, feature, &mut problems)?;
            }
            if let Some(catalogue) = evidence.features.as_ref().filter(|_| plan.has_all_cases) {
                let tables = read_tables(&context, catalogue)?;
                let all = features_of(&tables, catalogue, &mut problems);
                problems.extend(missing_from(&all, &features, "has no row of evidence"));
                problems.extend(missing_from(&features, &all, "is not among the `features`"));
            }
        }
        if plan.has_all_cases && !claims.0.is_empty() {
            problems.extend(claims.unknown_cases(plan));
        }
        if problems.is_empty() { Ok(claims) } else { Err(problems) }
    }

    fn add_row(
        &mut self,
        evidence: &Evidence,
        table: &Table,
        row: &Row,
        feature: &str,
        problems: &mut Problems,
    ) -> Result<(), Diagnostic> {
        let mut items = Vec::new();
        for column in &evidence.cases {
            items.extend(items_of(row, table.need(column)?));
        }
        let mut report = |problem| problems.push(table.locate(problem, row.line));
        if items.is_empty() {
            report(Diagnostic::new(format!("the feature `{}` has no evidence", shown(feature))));
        }
        items.sort_unstable();
        items.dedup();
        items.retain(|item| !evidence.other.iter().any(|other| item.starts_with(other)));
        for item in items {
            match item.strip_prefix(&evidence.prefix) {
                Some(case) => {
                    let claim = Claim { feature: shown(feature), place: table.place(row.line) };
                    let (path, part) = case.split_at(case.find('#').unwrap_or(case.len()));
                    self.0.entry(path.replace('\\', "/") + part).or_default().push(claim);
                }
                None => report(
                    Diagnostic::new(format!("`{}` does not start with `{}`", shown(item), evidence.prefix))
                        .help("list the prefixes of evidence that is not a case under `other`"),
                ),
            }
        }
        Ok(())
    }

    /// A case that no engine runs proves as little as one that is not there.
    fn unknown_cases(&self, plan: &Plan) -> Problems {
        let mut runs: HashMap<&str, bool> = HashMap::default();
        for (suite, cases) in (0..).zip(&plan.cases) {
            for (index, case) in (0..).zip(cases).filter(|(_, case)| self.0.contains_key(&*case.name)) {
                *runs.entry(&case.name).or_default() |=
                    plan.full_case(JobId { suite, case: index, engine: 0 }).next().is_some();
            }
        }
        let unknown = self.0.iter().filter(|(case, _)| runs.get(case.as_str()) != Some(&true));
        let mut unknown: Vec<_> = unknown.map(|(case, claims)| (&claims[0].place, case)).collect();
        unknown.sort();
        let describe = |(index, (place, case)): (usize, (&Place, &String))| {
            let names = plan.cases.iter().flatten().map(|case| &*case.name);
            let problem = match runs.contains_key(case.as_str()) {
                true => Diagnostic::new(format!("no engine runs `{}`, so it proves nothing", shown(case))),
                false if index < MOST_SUGGESTIONS => no_case(case).suggest(case, names),
                false => no_case(case),
            };
            problem.at(place)
        };
        unknown.into_iter().enumerate().map(describe).collect()
    }

    /// The claims that this run's records refute. A shard has all jobs of its cases, so it can tell too.
    pub fn failures(&self, plan: &Plan, records: &[Record]) -> Vec<String> {
        let mut failures = Vec::new();
        let mut rest = records;
        for ids in plan.jobs.chunk_by(JobId::same_case) {
            let (jobs, later) = rest.split_at(ids.len());
            rest = later;
            let Some(claims) = self.0.get(&*jobs[0].case) else { continue };
            let Some(job) = refutation(jobs, plan.full_case(ids[0]).count()) else { continue };
            failures.extend(claims.iter().map(|Claim { feature, place }| {
                format!("{place}: `{feature}` is not proven: {} is `{}`", job.title(), job.verdict.name())
            }));
        }
        failures
    }
}

/// A job that shows that its case did not pass. Skips count against it only if they are all it has.
fn refutation(jobs: &[Record], planned: usize) -> Option<&Record> {
    let is_all_skips = jobs.len() == planned && jobs.iter().all(|job| job.verdict == Verdict::Skip);
    jobs.iter().find(|job| is_all_skips || !matches!(job.verdict, Verdict::Pass | Verdict::Skip))
}

fn no_case(name: &str) -> Diagnostic {
    Diagnostic::new(format!("`{}` names no case", shown(name)))
}

fn read_tables(context: &Context, spec: &FeatureTable) -> Result<Vec<Table>, Problems> {
    let tables = spec.source.read(context, &[&spec.column])?;
    if tables.iter().all(|table| table.rows.is_empty()) {
        return Err(Diagnostic::new("this lists no features").at(&spec.source.place).into());
    }
    tables.iter().try_for_each(|table| table.need(&spec.column).map(drop))?;
    Ok(tables)
}

/// A column that nothing reads may well be evidence that nothing checks.
fn unknown_columns(table: &Table, evidence: &Evidence) -> Problems {
    let known = || evidence.cases.iter().chain(&evidence.ignore).chain([&evidence.table.column]);
    let unknown = table.columns.iter().filter(|column| !known().any(|name| same_name(name, &column.name)));
    let describe = |column: &Column| {
        let problem = Diagnostic::new(format!("unknown column `{}`", shown(&column.name)));
        table.locate(problem.help("list it under `cases` or `ignore`"), column.line)
    };
    unknown.map(describe).collect()
}

type Features<'a> = Vec<(&'a Table, &'a Row, &'a str)>;

fn features_of<'a>(tables: &'a [Table], spec: &FeatureTable, problems: &mut Problems) -> Features<'a> {
    let (mut features, mut seen) = (Vec::new(), HashSet::default());
    for table in tables {
        let column = table.column(&spec.column);
        for row in &table.rows {
            let message = match column.and_then(|column| row.key(column)) {
                Some(feature) if seen.insert(feature) => {
                    features.push((table, row, feature));
                    continue;
                }
                Some(feature) => format!("the feature `{}` is listed twice", shown(feature)),
                None => format!("this row has no `{}`", spec.column),
            };
            problems.push(table.locate(Diagnostic::new(message), row.line));
        }
    }
    features
}

fn missing_from(these: &Features, those: &Features, complaint: &str) -> Problems {
    let known: HashSet<&str> = those.iter().map(|(.., feature)| *feature).collect();
    let missing = these.iter().filter(|(.., feature)| !known.contains(feature));
    let describe = |(table, row, feature): &(&Table, &Row, &str)| {
        table.locate(Diagnostic::new(format!("the feature `{}` {complaint}", shown(feature))), row.line)
    };
    missing.map(describe).collect()
}

/// An array's items, or the words of a cell.
fn items_of(row: &Row, column: usize) -> Vec<&str> {
    match row.cell(column).map(|cell| &cell.content) {
        Some(Content::List(items)) => items.iter().map(String::as_str).collect(),
        Some(Content::Text(text)) => text
            .split(|c: char| c.is_whitespace() || c == ',' || c == ';')
            .filter(|item| !item.is_empty())
            .collect(),
        _ => Vec::new(),
    }
}
