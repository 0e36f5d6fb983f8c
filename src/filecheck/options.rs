//! FileCheck's options and its command line.

use super::text::{is_word, quoted};
use std::ffi::OsString;
use std::path::PathBuf;

/// Each field is the option of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Empty means `CHECK`.
    pub check_prefixes: Vec<String>,
    /// Empty means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// What follows each `-D`: `NAME=VALUE` or `#FORMAT,NAME=EXPRESSION`.
    pub defines: Vec<String>,
    pub implicit_check_not: Vec<String>,
    pub allow_deprecated_dag_overlap: bool,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub enable_var_scope: bool,
    pub ignore_case: bool,
    pub match_full_lines: bool,
    pub strict_whitespace: bool,
}

impl Options {
    /// Whether blanks at either end of a pattern are part of it.
    pub(super) fn keeps_margins(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }

    /// The check prefixes and the comment prefixes, if they are valid.
    pub(super) fn prefixes(&self) -> Result<(Vec<&str>, Vec<&str>), String> {
        let checks = given_or(&self.check_prefixes, &["CHECK"]);
        let comments = given_or(&self.comment_prefixes, &["COM", "RUN"]);
        let mut seen = foldhash::HashSet::default();
        for prefix in checks.iter().chain(&comments) {
            let problem = if prefix.is_empty() || !prefix.bytes().all(is_word) {
                "must be made of letters, digits, `-` and `_`"
            } else if !seen.insert(prefix) {
                "is given twice among the check and comment prefixes"
            } else {
                continue;
            };
            return Err(format!("the prefix {} {problem}", quoted(prefix.as_bytes())));
        }
        Ok((checks, comments))
    }
}

pub(super) fn given_or<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}

/// A parsed command line. A path of `-` means standard input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    pub options: Options,
    pub check_file: PathBuf,
    /// `None` means standard input.
    pub input_file: Option<PathBuf>,
}

enum Action {
    Switch(fn(&mut Options) -> &mut bool),
    Append(fn(&mut Options) -> &mut Vec<String>),
    AppendList(fn(&mut Options) -> &mut Vec<String>),
    InputFile,
    /// The rest only shape LLVM's diagnostics: they are checked, and change nothing.
    IgnoredSwitch,
    IgnoredChoice(&'static [&'static str]),
    IgnoredNumber,
}

const ACTIONS: &[(&str, Action)] = &[
    ("allow-deprecated-dag-overlap", Action::Switch(|o| &mut o.allow_deprecated_dag_overlap)),
    ("allow-empty", Action::Switch(|o| &mut o.allow_empty)),
    ("allow-unused-prefixes", Action::Switch(|o| &mut o.allow_unused_prefixes)),
    ("check-prefix", Action::Append(|o| &mut o.check_prefixes)),
    ("check-prefixes", Action::AppendList(|o| &mut o.check_prefixes)),
    ("color", Action::IgnoredSwitch),
    ("comment-prefixes", Action::AppendList(|o| &mut o.comment_prefixes)),
    ("dump-input", Action::IgnoredChoice(&["always", "fail", "never"])),
    ("dump-input-context", Action::IgnoredNumber),
    ("dump-input-filter", Action::IgnoredChoice(&["all", "annotation-full", "annotation", "error"])),
    ("enable-var-scope", Action::Switch(|o| &mut o.enable_var_scope)),
    ("ignore-case", Action::Switch(|o| &mut o.ignore_case)),
    ("implicit-check-not", Action::Append(|o| &mut o.implicit_check_not)),
    ("input-file", Action::InputFile),
    ("match-full-lines", Action::Switch(|o| &mut o.match_full_lines)),
    ("strict-whitespace", Action::Switch(|o| &mut o.strict_whitespace)),
    ("v", Action::IgnoredSwitch),
    ("vv", Action::IgnoredSwitch),
];

/// Parses FileCheck's arguments, without the program's name.
pub fn parse_args(args: &[OsString]) -> Result<Invocation, String> {
    let mut invocation = Invocation::default();
    let mut files = Vec::new();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match arg.as_encoded_bytes() {
            b"--" => files.extend(args.by_ref()),
            [b'-', _, ..] => option(utf8(arg)?, &mut args, &mut invocation)?,
            _ => files.push(arg),
        }
    }
    match files[..] {
        [file] => Ok(Invocation { check_file: file.into(), ..invocation }),
        [] => Err("no check file is given".into()),
        [_, extra, ..] => Err(format!(
            "{} is a second check file; name the input with --input-file",
            quoted(extra.as_encoded_bytes())
        )),
    }
}

fn option<'a>(
    arg: &'a str,
    rest: &mut impl Iterator<Item = &'a OsString>,
    invocation: &mut Invocation,
) -> Result<(), String> {
    let options = &mut invocation.options;
    let arg = arg.strip_prefix("--").unwrap_or(&arg[1..]);
    if let Some(definition) = arg.strip_prefix('D') {
        if definition.is_empty() {
            return Err("-D needs its definition in the same word, as in -DNAME=VALUE".into());
        }
        options.defines.push(definition.into());
        return Ok(());
    }
    let (name, attached) = arg.split_once('=').map_or((arg, None), |(n, v)| (n, Some(v)));
    let (_, action) = ACTIONS.iter().find(|(known, _)| *known == name).ok_or_else(|| unknown(name))?;
    let mut next = || rest.next().ok_or_else(|| format!("--{name} needs a value"));
    let mut value = || attached.map_or_else(|| utf8(next()?), Ok);
    let invalid =
        |value: &str, expected: &str| format!("--{name} takes {expected}, not {}", quoted(value.as_bytes()));
    let switch = || match attached.unwrap_or("") {
        "" | "1" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "false" | "False" | "FALSE" => Ok(false),
        other => Err(invalid(other, "true or false")),
    };
    match action {
        Action::Switch(field) => *field(options) = switch()?,
        Action::Append(field) => field(options).push(value()?.into()),
        Action::AppendList(field) => field(options).extend(value()?.split(',').map(String::from)),
        Action::InputFile => {
            invocation.input_file = Some(match attached {
                Some(path) => path.into(),
                None => next()?.into(),
            });
        }
        Action::IgnoredSwitch => drop(switch()?),
        Action::IgnoredChoice(choices) => match value()? {
            choice if choices.contains(&choice) => {}
            other => return Err(invalid(other, &format!("one of {}", choices.join(", ")))),
        },
        Action::IgnoredNumber => {
            let number = value()?;
            number.parse::<u32>().map_err(|_| invalid(number, "a number"))?;
        }
    }
    Ok(())
}

fn utf8(arg: &OsString) -> Result<&str, String> {
    arg.to_str().ok_or_else(|| format!("{} is not UTF-8", quoted(arg.as_encoded_bytes())))
}

fn unknown(name: &str) -> String {
    let near = crate::diagnostic::nearest(name, ACTIONS.iter().map(|(known, _)| *known));
    let hint = near.map_or_else(String::new, |known| format!("; try --{known}"));
    format!("unknown option {}{hint}", quoted(name.as_bytes()))
}
