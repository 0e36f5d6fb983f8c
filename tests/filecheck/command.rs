//! The command line, file access and messages.

use crosscheck::filecheck::{Checks, Options, Outcome, parse_args, run};
use std::ffi::OsString;
use std::io;
use std::path::Path;

fn words(args: &str) -> Vec<OsString> {
    args.split_whitespace().map(OsString::from).collect()
}

fn report(checks: &str, input: &[u8]) -> String {
    let checks = Checks::parse(checks.as_bytes(), &Options::default());
    checks.and_then(|checks| checks.run(input)).unwrap_err().render("a.ll", "out")
}

#[test]
fn bad_command_lines_say_what_is_wrong() {
    for (args, message) in [
        ("", "no check file is given"),
        ("a b", "`b` is a second check file; name the input with --input-file"),
        ("a --check-prefx=A", "unknown option `check-prefx`; try --check-prefix"),
        ("a --input-file", "--input-file needs a value"),
        ("a --allow-empty=no", "--allow-empty takes true or false, not `no`"),
        ("a --dump-input=help", "--dump-input takes one of always, fail, never, not `help`"),
    ] {
        assert_eq!(parse_args(&words(args)).unwrap_err(), message);
    }
}

#[test]
fn files_are_read_through_the_caller_and_from_its_directory() {
    let mut read = |path: &Path| match path.to_str() {
        Some("/dir/checks") => Ok(b"CHECK: a".to_vec()),
        Some("/elsewhere/input") => Ok(b"a".to_vec()),
        _ => Err(io::Error::other("no such file")),
    };
    let mut go = |args| {
        let mut stdin = || panic!("stdin is not needed");
        let Outcome { status, stderr } = run(&words(args), Path::new("/dir"), &mut stdin, &mut read);
        (status, String::from_utf8(stderr).unwrap())
    };
    assert_eq!(go("-input-file /elsewhere/input -- checks"), (0, String::new()));
    assert_eq!(go("absent"), (2, "error: cannot read absent: no such file\n".into()));
}

#[test]
fn a_mismatch_shows_the_directive_the_start_and_the_nearest_miss() {
    let checks = "; CHECK: [[X:%.*]] = load\n; CHECK: add i32 [[X]], 1\n";
    let expected = "\
a.ll:2: error: CHECK: `add i32 [[X]], 1` was not found
  ; CHECK: add i32 [[X]], 1
  note: X is `%a`
out:1: the search began here
  %a = load
           ^
out:3: the nearest miss
  %c = add i32 %a, 2
  ^^^^^^^^^^^^^^^^^^
";
    assert_eq!(report(checks, b"%a = load\n%b = mul i32 3, 4\n%c = add i32 %a, 2\n"), expected);
}

#[test]
fn a_match_on_the_wrong_line_shows_the_line_between() {
    let report = report("CHECK: a\nCHECK-NEXT: c", b"a\nb\nc\n");
    assert!(report.contains("out:2: this is the next line\n  b\n"), "{report}");
    assert!(report.contains("out:3: the first match is here\n  c\n"), "{report}");
}

#[test]
fn control_bytes_are_escaped() {
    let report = report("CHECK-NOT: red", b"\x1b[31mred\xff\0");
    assert!(report.ends_with("  \\x1b[31mred\\xff\\x00\n          ^^^\n"), "{report}");
}

#[test]
fn parsed_checks_keep_nothing_between_inputs() {
    let checks = Checks::parse(b"\nCHECK: [[X:.]]\nCHECK: [[X]]", &Options::default()).unwrap();
    assert_eq!(checks.run(b"aa"), Ok(()));
    assert_eq!(checks.run(b"ba").unwrap_err().line, 3);
    assert_eq!(checks.run(b"").unwrap_err().line, 0);
}
