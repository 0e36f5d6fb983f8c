//! For random programs and stale expectations in each layout: a run after bless passes, a second
//! bless changes nothing, and the lines that hold no expectation are as they were.

use fastrand::Rng;

use crate::support::Project;
use crate::{from_windows, markdown, metadata, patterns, sections, spec};

/// The shell gets each program as if it had been saved on Unix.
const ENGINE: &str = r#"[engine.sh]
shell = "LC_ALL=C tr -d '\\r\\357\\273\\277' < {source} | bash"
[suite.main]
"#;

/// What the layouts use as syntax, and what editors and parsers treat specially.
const WORDS: [&str; 26] = [
    "a",
    "b",
    "0",
    " ",
    "\t",
    "é",
    "\\",
    "\\n",
    "\"",
    "'",
    "#",
    "#@ exit: 1",
    "#~ x",
    ":",
    "```",
    "~~~",
    "-->",
    "*/",
    "+++",
    "=== ",
    "--- exit",
    "> ",
    "- ",
    ".",
    "{x}",
    "at line 3",
];

const FILES: usize = 16;

struct Maker(Rng);

impl Maker {
    fn lines(&mut self) -> Vec<String> {
        let line = |rng: &mut Rng| (0..rng.usize(..4)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect();
        (0..self.0.usize(..4)).map(|_| line(&mut self.0)).collect()
    }

    /// Whole lines.
    fn text(&mut self) -> String {
        self.lines().iter().map(|line| format!("{line}\n")).collect()
    }

    /// Text that may have what no line holds.
    fn any_text(&mut self) -> String {
        self.text() + self.pick(&["", "", "end", "\r\n", "\x1b[0m\n", "\u{2028}\x7f"])
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.usize(..choices.len())]
    }

    /// One line of code that prints `stdout`, and ends in some way.
    fn code(&mut self, stdout: &str) -> String {
        format!("{}; {}", printf(stdout), self.pick(&["true", "exit 0", "exit 3", "echo note >&2"]))
    }
}

fn printf(text: &str) -> String {
    format!("printf '{}'", text.bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>())
}

/// `make` gives a file's text. Every line of it that has `printf` or `KEEP` must outlast bless.
fn check(suite: &str, path: &str, make: fn(&mut Maker, &Project, usize) -> String) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut maker = Maker(Rng::with_seed(seed));
    let project = Project::new(&format!("{ENGINE}{suite}"), "");
    let paths: Vec<String> = (0..FILES).map(|number| path.replace('%', &number.to_string())).collect();
    for (number, path) in paths.iter().enumerate() {
        let text = make(&mut maker, &project, number);
        let saved = [from_windows(&text), text.trim_end().to_owned(), text.replace('\n', "\r\n"), text];
        project.write(path, &saved[number % saved.len()]);
    }
    let contents = || paths.iter().map(|path| project.read(path)).collect::<Vec<_>>();
    let before = contents();
    project.run("bless").exits(0);
    let after = contents();
    assert_ne!(before, after);
    project.run("").exits(0);
    project.run("bless").exits(0).says("0 files changed");
    assert_eq!(contents(), after);
    for (before, after) in before.iter().zip(&after) {
        assert_eq!(fixed_lines(before), fixed_lines(after), "{before}\nbecame\n{after}");
        assert_eq!(before.starts_with('\u{feff}'), after.starts_with('\u{feff}'));
        let line_feeds = if before.contains('\r') { after.matches('\n').count() } else { 0 };
        assert_eq!(after.matches("\r\n").count(), line_feeds, "{after:?}");
    }
}

fn fixed_lines(text: &str) -> Vec<&str> {
    let lines = text.lines().filter(|line| line.contains("printf") || line.contains("KEEP"));
    lines.map(|line| line.split(" #").next().unwrap().trim_end()).collect()
}

/// A few lines that print or report where they are, with comments that may be right.
fn commented(maker: &mut Maker, report: &str, comments: &[&str], text: fn(&mut Maker) -> String) -> String {
    let mut program = "true KEEP\n".to_owned();
    for _ in 0..maker.0.usize(1..6) {
        let code = if maker.0.bool() { printf(&text(maker)) } else { report.into() };
        let [trailing, below] = [" ", "\n  "].map(|before| match maker.pick(comments) {
            "" => String::new(),
            comment => format!("{before}{comment}"),
        });
        program += &format!("{code}{trailing}{below}\n{}", maker.pick(&["", "\n"]));
    }
    program + maker.pick(&["", "exit 3\n"])
}

#[test]
fn ready_comments() {
    check("files = 't/*.sh'\ninline = { comment = '#', diagnostics = true }", "t/%.sh", |maker, _, _| {
        let report = r#"printf "x.my:$LINENO: %s\n" one two >&2"#;
        let comments = ["", "", "#@ stdout: a", "#@ stdout:", "#@ stdout:: b", "#~ one", "#~ old"];
        commented(maker, report, &comments, Maker::any_text)
    });
}

#[test]
fn own_comments() {
    check(patterns::SUITE, "t/%.sh", |maker, _, _| {
        let report = r#"printf "[line $LINENO] Error: %s\n" one two >&2"#;
        let comments = ["", "", "# expect: a", "# expect:", "# Error: one", "# [line 2] Error: old"];
        commented(maker, report, &comments, Maker::text)
    });
}

#[test]
fn key_value_files() {
    check(metadata::FIXTURES, "t/%/fixture.meta", |maker, project, number| {
        let text = maker.any_text();
        project.write(&format!("t/{number}/main.sh"), maker.code(&text));
        project.write(&format!("t/{number}/out.txt"), maker.text());
        format!(
            "# KEEP\n{}native=main.sh\n{}",
            maker.pick(&["", "status = 7\n"]),
            maker.pick(&["", "out=out.txt\n"])
        )
    });
}

fn front_matter(maker: &mut Maker, fence: &str, lines: &str) -> String {
    let text = if maker.0.bool() { maker.any_text() } else { maker.text() };
    let comment: String = lines.lines().map(|line| format!("# {line}\n")).collect();
    format!("# {fence}\n{comment}# {fence}\n{}\n", maker.code(&text))
}

#[test]
fn yaml_front_matter() {
    check(metadata::YAML, "t/%.sh", |maker, _, _| {
        let stdout =
            ["", "stdout: old\n", "stdout: 'it''s'\n", "stdout: |\n  é\n\n  b\n", "stdout: >-\n a\n"];
        let lines = [maker.pick(&["", "exit: 7\n"]), maker.pick(&stdout), "title: é KEEP\n"].concat();
        front_matter(maker, "---", &lines)
    });
}

#[test]
fn toml_front_matter() {
    check(metadata::TOML, "t/%.sh", |maker, _, _| {
        let stdout = ["", "stdout = 'old'\n", "stdout = '''\né\n\nb'''\n", "[stdout]\nsh = 'old'\n"];
        let lines = ["title = 'KEEP'\n", maker.pick(&["", "exit = 7\n"]), maker.pick(&stdout)].concat();
        front_matter(maker, "+++", &lines)
    });
}

#[test]
fn spec_files() {
    check("spec = 't/*.txt'", "t/%.txt", |maker, _, _| {
        let mut example = || {
            let (code, stale) = (printf(&maker.text()), maker.text());
            format!("KEEP\n{0} example\n{code}\n.\n{stale}{0}\n", spec::FENCE)
        };
        example() + &example()
    });
}

#[test]
fn section_files() {
    check(sections::SUITE, "t/%.txt", |maker, _, _| {
        let header = maker.pick(&["", "true KEEP\n", "--- stdout\nshared\n", "--- exit: 3\n"]);
        let mut section = || {
            let text = maker.any_text();
            let stdout =
                ["", "--- stdout\n", "--- stdout\nold\n", "--- stdout: old\n", "--- stdout::\nold\n"];
            let parts = [maker.pick(&["", "--- exit: 7\n"]), maker.pick(&stdout)];
            format!("=== KEEP\n{}\n{}{}", maker.code(&text), parts.concat(), maker.pick(&["", "\n"]))
        };
        format!("{header}{}{}", section(), section())
    });
}

#[test]
fn markdown_pages() {
    check(markdown::SUITE, "t/%.md", |maker, _, _| {
        let mut example = || {
            let (text, info) = (maker.any_text(), maker.pick(&["", " exit=7"]));
            let output = maker.pick(&[
                "",
                "```output\n```\n",
                "```output::\nold\n```\n",
                "\nKEEP\n\n~~~output\nold\n\n~~~\n",
            ]);
            let block = format!("```sh{info}\n{}\n```\n{output}", maker.code(&text));
            let (start, prefix) = [("", ""), ("", "> "), ("- KEEP\n", "  "), ("", " ")][maker.0.usize(..4)];
            format!(
                "\nKEEP\n\n{start}{}",
                block.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>()
            )
        };
        example() + &example()
    });
}
