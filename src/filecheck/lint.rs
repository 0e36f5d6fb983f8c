//! Finds lines that were meant as directives and that FileCheck passes over in silence.
//!
//! Only the first word of a comment is looked at, and only for slips that are unlikely to be
//! prose or some other prefix.

use super::options::given_or;
use super::scan::{self, SUFFIXES};
use super::text::{is_word, quoted, skip_blanks, take_while};
use bstr::ByteSlice;
use strsim::osa_distance;

/// No prefix and suffix are longer together; this bounds the cost of comparing.
const MAX_WORD: usize = 100;

/// A line that checks nothing, though it looks as if it should.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// From 1.
    pub line: usize,
    pub message: String,
    /// The directive as it was probably meant, up to and including its colon.
    pub suggestion: String,
}

/// `prefixes` must hold those of every FileCheck run on this text; none means `CHECK`.
pub fn suspicious(check_text: &[u8], prefixes: &[String]) -> Vec<Finding> {
    let mut prefixes = given_or(prefixes, &["CHECK"]);
    prefixes.retain(|prefix| !prefix.is_empty());
    prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
    let mut findings = Vec::new();
    for (mut rest, line) in check_text.lines().zip(1..) {
        let leader = take_while(&mut rest, |byte| !byte.is_ascii_alphanumeric());
        let start = rest;
        let word = take_while(&mut rest, is_word);
        let Some(word) = word.to_str().ok().filter(|word| (1..=MAX_WORD).contains(&word.len())) else {
            continue;
        };
        let is_directive = |prefix: &&str| {
            let rest = start.strip_prefix(prefix.as_bytes());
            rest.is_some_and(|mut rest| scan::suffix(&mut rest).is_some())
        };
        if prefixes.iter().any(is_directive) {
            if rest == b":" && rest.as_ptr_range().end == check_text.as_ptr_range().end {
                let message = format!("`{word}:` ends the file with no newline, so it is misread");
                findings.push(Finding { line, message, suggestion: format!("{word}:") });
            }
            continue;
        }
        if let Some((problem, suggestion)) = slip(leader, word, rest, &prefixes) {
            let message = format!("{} {problem}, so this line checks nothing", quoted(word.as_bytes()));
            findings.push(Finding { line, message, suggestion });
        }
    }
    findings
}

/// What is wrong with `word`, and the directive to write instead.
fn slip(leader: &[u8], word: &str, rest: &[u8], prefixes: &[&str]) -> Option<(&'static str, String)> {
    let (stem, suffix) = split_suffix(word);
    if prefixes.contains(&stem) || prefixes.contains(&word) {
        return punctuation(leader, word, !suffix.is_empty(), rest);
    }
    if !rest.starts_with(b":") && !rest.starts_with(b"{LITERAL}:") {
        return None;
    }
    let intended = |prefix: &&str| Some(format!("{prefix}{}:", near_suffix(word.strip_prefix(prefix)?)?));
    if let Some(suggestion) = prefixes.iter().find_map(intended) {
        return Some(("has no suffix that FileCheck knows", suggestion));
    }
    let upper = word.to_ascii_uppercase();
    let (stem, suffix) = split_suffix(&upper);
    let stem = &word[..stem.len()];
    let prefix = prefixes.iter().find(|prefix| near_prefix(stem, prefix, !suffix.is_empty()))?;
    Some(("has no prefix that is in use", format!("{prefix}{suffix}:")))
}

/// Splits off a correct suffix, with its dash.
fn split_suffix(word: &str) -> (&str, &str) {
    let named = |at: &usize| SUFFIXES.iter().any(|(name, _)| word[at + 1..] == **name);
    let counted = word.rfind("-COUNT-").filter(|at| word[at + 7..].parse::<u32>().is_ok());
    word.split_at(counted.or(word.rfind('-').filter(named)).unwrap_or(word.len()))
}

/// The word is spelled correctly, so the fault is in what follows.
fn punctuation(leader: &[u8], word: &str, suffixed: bool, rest: &[u8]) -> Option<(&'static str, String)> {
    if let (Some(b'{'), Some(close)) = (rest.first(), rest.find("}:")) {
        let modifier = rest[1..close].to_str().ok().filter(|text| text.len() <= MAX_WORD)?;
        if osa_distance(&modifier.to_ascii_uppercase(), "LITERAL") <= 2 {
            return Some(("has an unknown modifier", format!("{word}{{LITERAL}}:")));
        }
    }
    let mut pattern = rest;
    skip_blanks(&mut pattern);
    // Without a comment marker, the word may be the program's own; in quotes it is being discussed.
    let commented = !leader.trim().is_empty() && leader.find_byteset("`'\"(%$").is_none();
    let looks_like_output = pattern.find_byteset("%@=[{$").is_some() && !is_prose(pattern);
    let problem = match pattern {
        _ if !commented && !suffixed => return None,
        [b':', ..] => "has a space before its colon",
        [b';', ..] if pattern == rest => "has a semicolon for its colon",
        _ if !commented => return None,
        [] if word.ends_with("-EMPTY") => "has no colon",
        [] => return None,
        _ if suffixed && !is_prose(pattern) => "has no colon",
        // A short prefix is often a plain word too, or a name that a comment goes on to explain.
        _ if word.starts_with("CHECK") && pattern != rest && looks_like_output => "has no colon",
        _ => return None,
    };
    Some((problem, format!("{word}:")))
}

fn is_prose(text: &[u8]) -> bool {
    let is_plain = |word: &&[u8]| word.iter().all(u8::is_ascii_alphabetic);
    matches!(text, [b'.' | b',' | b')', ..]) || text.fields().take(4).filter(is_plain).count() == 4
}

/// The suffix, with its dash, that `written` is a slip for.
fn near_suffix(written: &str) -> Option<String> {
    let upper = written.to_ascii_uppercase();
    let bare = upper.trim_matches(['-', '_']);
    if bare.is_empty() {
        return Some(String::new());
    }
    if let Some(count) = bare.strip_prefix("COUNT").map(|count| count.trim_matches(['-', '_'])) {
        let count = count.bytes().all(|byte| byte.is_ascii_digit()).then_some(count)?;
        return Some(format!("-COUNT-{}", if count.is_empty() { "N" } else { count }));
    }
    let names = || SUFFIXES.iter().map(|(name, _)| *name);
    let is_name = |part: &str| names().any(|name| name == part);
    if bare.split('-').all(is_name) {
        return bare.split('-').next().map(|first| format!("-{first}"));
    }
    if !upper.starts_with(['-', '_']) || !bare.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    if ["NAME", "SAFE", "SAVE", "TEXT", "EXT"].contains(&bare) {
        return None;
    }
    // One other letter in three makes another word: -DBG, -NOP and -OPT are ordinary prefixes.
    let is_near = |name: &&str| match name.len() {
        3 => osa_distance(bare, name) == 1 && bare.len() >= 3 && sorted(bare) == sorted(name),
        _ => osa_distance(bare, name) == 1,
    };
    names().find(is_near).map(|name| format!("-{name}"))
}

fn sorted(word: &str) -> Vec<u8> {
    let mut letters = word.as_bytes().to_vec();
    letters.sort_unstable();
    letters.dedup();
    letters
}

/// Prefixes come in families (AVX1, AVX2; CHECKA, CHECKB) and unused members are common, so only
/// damage to the word `CHECK` itself, or to the case of a prefix, counts.
fn near_prefix(written: &str, prefix: &str, suffixed: bool) -> bool {
    if written.eq_ignore_ascii_case(prefix) {
        // "Check:" and "check:" are prose and labels.
        return suffixed || written.bytes().filter(u8::is_ascii_uppercase).count() > 2;
    }
    let head = prefix.strip_prefix("CHECK").and_then(|tail| written.strip_suffix(tail));
    head.is_some_and(|head| {
        let extends = head.strip_prefix("CHECK").or(head.strip_suffix("CHECK"));
        head.bytes().all(|byte| byte.is_ascii_uppercase())
            && osa_distance(head, "CHECK") == 1
            && (extends.is_none() || sorted(head) == sorted("CHECK"))
    })
}
