//! Valid inputs, damaged at random: each is read, or refused with a message, and none panics.
//! Only commands that run no case are used, since nobody knows what a damaged one would do.
//! `SEED=N` tries other damage.

#[path = "../support/mod.rs"]
mod support;

use std::fs;

use fastrand::Rng;

use support::{Project, Run};

/// A config, and a directory with one file for each of its suites.
const SAMPLES: &str = include_str!("samples.txt");

/// What the parsers treat specially, and what breaks the arithmetic of offsets and counts.
const PIECES: [&str; 24] = [
    "\n",
    "\r",
    "\r\n",
    "\t",
    " ",
    "\0",
    "\u{feff}",
    "é",
    "\u{2028}",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    ":",
    ",",
    "```",
    "-",
    "0",
    "18446744073709551616",
];

struct Garbler(Rng);

impl Garbler {
    fn new() -> Self {
        Self(Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap())))
    }

    fn garble(&mut self, sample: &[u8]) -> Vec<u8> {
        let (rng, mut bytes) = (&mut self.0, sample.to_vec());
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..=bytes.len());
            let end = (start + rng.usize(..12)).min(bytes.len());
            let (range, new) = match rng.usize(..12) {
                0 => (start..bytes.len(), Vec::new()),
                1 => (start..start, vec![rng.u8(..)]),
                2..4 => (start..end, Vec::new()),
                4..6 => (start..end, bytes[start..end].repeat(rng.usize(2..40))),
                6..8 => (start..end, sample[rng.usize(..=sample.len())..].iter().take(20).copied().collect()),
                _ => (start..start, PIECES[rng.usize(..PIECES.len())].into()),
            };
            bytes.splice(range, new);
        }
        bytes
    }
}

/// Tells whether the input was refused.
#[track_caller]
fn is_refused(run: &Run, input: &[u8]) -> bool {
    let is_explained = run.status == Some(2) && run.output.contains("error");
    assert!(is_explained || matches!(run.status, Some(0 | 1)), "{}\n{}", input.escape_ascii(), run.output);
    is_explained
}

/// Damage that is always refused, or never, does not get far into a parser.
#[track_caller]
fn try_each(count: usize, sample: &[u8], run: impl Fn(&[u8]) -> Run) {
    assert!(!is_refused(&run(sample), sample), "{}", run(sample).output);
    let mut garbler = Garbler::new();
    let inputs = std::iter::repeat_with(|| garbler.garble(sample)).take(count);
    let refused = inputs.filter(|input| is_refused(&run(input), input)).count();
    assert!(0 < refused && refused < count, "{refused} of {count} were refused");
}

#[test]
fn files_of_cases() {
    let (project, mut garbler) = (Project::new("", SAMPLES), Garbler::new());
    project.run("lint").exits(0);
    for path in SAMPLES.lines().filter_map(|line| line.strip_prefix("-- ")?.strip_suffix(" --")) {
        let Some((suite, name)) = path.split_once('/') else { continue };
        let sample = project.read(path);
        let mut copies: Vec<String> = (0..100).map(|number| format!("{suite}/{number}{name}")).collect();
        copies.iter().for_each(|copy| project.write(copy, garbler.garble(sample.as_bytes())));
        // A refusal keeps the other files from the later stages, so those that were named go.
        loop {
            let run = project.run(&format!("lint -s {suite}"));
            if !is_refused(&run, suite.as_bytes()) {
                break;
            }
            let named: Vec<String> = copies.extract_if(.., |copy| run.output.contains(&**copy)).collect();
            assert!(!named.is_empty(), "no file is named:\n{}", run.output);
            named.iter().for_each(|copy| project.remove(copy));
        }
        assert!((1..100).contains(&copies.len()), "{} files of {suite} were read", copies.len());
    }
}

#[test]
fn templates_conditions_and_commands() {
    let project = Project::new("", "");
    let config = "[engine.it]\nrun = '''RUN'''\n[suite.main]\nfiles = '*.my'\nrule = [{ when = '''WHEN''', skip = true }]";
    let run = r#"echo "{root}/a b" {{x}} \{ {args:each=-a} {tags:if=é} {source:text}"#;
    let when = r#"!(tags == a || source =~ "(é|b)+") && exists("{dir}/x") && listed("a") || exit != 1"#;
    for (own, sample, other, clean) in [("RUN", run, "WHEN", when), ("WHEN", when, "RUN", run)] {
        try_each(60, sample.as_bytes(), |input| {
            project.write(
                "crosscheck.toml",
                config.replace(other, clean).replace(own, &String::from_utf8_lossy(input)),
            );
            project.run("lint --config-only")
        });
    }
}

#[test]
fn every_string_of_a_config() {
    let (project, mut garbler) = (Project::new("", SAMPLES), Garbler::new());
    let clean: toml::Value = toml::from_str(&project.read("crosscheck.toml")).unwrap();
    // Every error is reported at once, so one run tries many strings.
    for round in 0..30 {
        let mut config = clean.clone();
        for text in strings(&mut config).into_iter().skip(round % 10).step_by(10) {
            *text = String::from_utf8_lossy(&garbler.garble(text.as_bytes())).into_owned();
        }
        let config = toml::to_string(&config).unwrap();
        project.write("crosscheck.toml", &config);
        let run = project.run("lint --config-only");
        run.says(if is_refused(&run, config.as_bytes()) { "crosscheck.toml:" } else { "no problems" });
    }
}

fn strings(value: &mut toml::Value) -> Vec<&mut String> {
    match value {
        toml::Value::String(text) => vec![text],
        toml::Value::Array(items) => items.iter_mut().flat_map(strings).collect(),
        toml::Value::Table(table) => table.iter_mut().flat_map(|(_, value)| strings(value)).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn filecheck_patterns_on_an_input() {
    let project = Project::new("", SAMPLES);
    project.write("input", "define f(é)\n%1 = add 0a, 12\nret %1\nx x\n\n[[y]]\n");
    project.run("filecheck checks/a.ll --input-file input").exits(0);
    try_each(100, project.read("checks/a.ll").as_bytes(), |input| {
        project.write("checks/a.ll", input);
        project.run("filecheck checks/a.ll --input-file input")
    });
}

const NUMBERED: &str = "[engine.it]\nrun = 'echo a'\n[suite.main]\nsections = 'a.txt'\n";
const CASES: &str = "-- a.txt --\n===\n--- stdout: a\n===\n--- xfail\n===\n--- skip\n=== é\n--- stdout: b\n";

#[test]
fn ratchets() {
    let project = Project::new(&format!("{NUMBERED}ratchet = 'passing'"), CASES);
    let sample =
        "# The cases that have to pass, by number or by name.\na.txt: 1-2 3\nmain it: 1\na.txt#é it # why\n";
    try_each(60, sample.as_bytes(), |input| {
        project.write("passing", input);
        project.run("lint")
    });
}

#[test]
fn saved_reports() {
    let project = Project::new(NUMBERED, CASES);
    let mut report = project.run("--no-cache").exits(1).report.clone();
    // Times would make the damage differ from run to run.
    zero_fractions(&mut report);
    project.write("old.json", report.to_string());
    for command in [
        "merge new.json --report html=a.html --report junit=a.xml --report tap=a.tap",
        "compare old.json new.json",
    ] {
        try_each(60, &fs::read(project.root.join("old.json")).unwrap(), |input| {
            project.write("new.json", input);
            project.run(command)
        });
    }
}

fn zero_fractions(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::Array(items) => items.iter_mut().for_each(zero_fractions),
        serde_json::Value::Object(members) => members.values_mut().for_each(zero_fractions),
        _ if value.is_f64() => *value = 0.into(),
        _ => {}
    }
}
