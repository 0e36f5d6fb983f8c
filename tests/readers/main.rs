//! Readers of comments, metadata, sections, spec files and Markdown, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod bless;
mod inline;
mod markdown;
mod metadata;
mod patterns;
mod sections;
mod spec;
mod unread;
mod variants;

use support::Project;

/// Runs each case with `sh`. The suite's keys follow it.
const ENGINE: &str = "[engine.sh]\nrun = 'sh {source} {args}'\n[suite.main]\n";

fn project(suite: &str, files: &str) -> Project {
    Project::new(&format!("{ENGINE}{suite}\n"), files)
}

/// Each text is a file at `path` that stops the run, with a message that has both of the others.
#[track_caller]
fn refuses(suite: &str, path: &str, rows: &[(&str, &str, &str)]) {
    let project = project(suite, "");
    for (text, line, message) in rows {
        project.write(path, text);
        project.run("").exits(2).says(&format!("{path}:{line}")).says(message);
    }
}

/// The text as Windows saves it: a byte order mark, CRLF and no final newline.
fn from_windows(text: &str) -> String {
    format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))
}

#[test]
fn a_file_that_cannot_be_split_into_lines_is_an_error() {
    let suites = [markdown::SUITE, "sections = 't/*.md'", "spec = 't/*.md'"];
    for (content, cause) in [(&b"a\rb\r"[..], "carriage return alone"), (b"\xff\xfea\0\n\0", "UTF-16")] {
        for project in suites.map(|suite| project(suite, "")) {
            project.write("t/a.md", content);
            project.run("").exits(2).says("t/a.md").says(cause);
        }
    }
}
