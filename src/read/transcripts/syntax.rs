//! What a line of a transcript is, and how to write output so that it reads back the same.

use bstr::{BString, ByteSlice};

use super::kind::Kind;
use crate::config::terminal::{Prompt, PromptKind, Prompts};
use crate::diagnostic::Result;
use crate::escapes::escape;

pub const DIRECTIVE: &str = "#! ";
/// As a directive's name: one more line of the text of the directive before.
pub const MORE: &str = "|";
/// A slip in a prompt is sought this far into a line.
const LONGEST_PROMPT: usize = 40;

#[derive(Clone, Debug)]
pub struct Syntax {
    prompts: Prompts,
    /// The longest first.
    prefixes: Vec<(String, Vec<Kind>)>,
}

#[derive(Debug, PartialEq)]
pub enum Meaning<'a> {
    /// In the project's own syntax.
    Own(&'a [Kind], &'a [u8]),
    /// Its name and text.
    Directive(&'a [u8], &'a [u8]),
    Typed(PromptKind, &'a [u8]),
    Output,
    Blank,
}

impl Syntax {
    pub fn new(prompts: &[Prompt], prefixes: &[(String, Vec<Kind>)]) -> Result<Self> {
        let mut prefixes = prefixes.to_vec();
        prefixes.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        Ok(Self { prompts: Prompts::starting(prompts)?, prefixes })
    }

    pub fn add_prompt(&mut self, text: &str) -> Result<()> {
        self.prompts.add(&Prompt::literal(text, PromptKind::Main))
    }

    /// Whether the project has a way of its own to write this kind.
    pub fn has_own(&self, kind: &Kind) -> bool {
        self.prefixes.iter().any(|(_, kinds)| kinds.contains(kind))
    }

    pub fn meaning<'a>(&'a self, line: &'a [u8]) -> Meaning<'a> {
        let own = self.prefixes.iter().find(|(prefix, _)| line.starts_with_str(prefix));
        let directive = line.strip_prefix(DIRECTIVE.as_bytes());
        match (own, directive) {
            (Some((prefix, kinds)), _) if !prefix.is_empty() => Meaning::Own(kinds, &line[prefix.len()..]),
            (_, Some(rest)) => {
                let (name, text) = rest.split_once_str(" ").unwrap_or((rest, b""));
                Meaning::Directive(name, text)
            }
            (Some(_), _) if line.trim().is_empty() => Meaning::Own(&[Kind::Note], line),
            (Some((_, kinds)), _) => Meaning::Own(kinds, line),
            _ if line.is_empty() => Meaning::Blank,
            _ => self.typed(line).map_or(Meaning::Output, |(kind, text)| Meaning::Typed(kind, text)),
        }
    }

    fn typed<'a>(&self, line: &'a [u8]) -> Option<(PromptKind, &'a [u8])> {
        // Editors strip the space after a prompt at which nothing was typed.
        let (length, kind) = self.prompts.find(&[line, b" "].concat())?;
        Some((kind, line.get(length..).unwrap_or_default()))
    }

    /// Whether the line would start with the main prompt but for its indent or a missing space.
    pub fn is_nearly_typed(&self, line: &[u8]) -> bool {
        let line = line.trim_start();
        let is_prompt = |end: usize| matches!(self.typed(&line[..end]), Some((PromptKind::Main, _)));
        (1..=line.len().min(LONGEST_PROMPT)).any(is_prompt)
    }

    /// The lines that state `output` exactly. Those that `is_plain` refuses become directives.
    pub fn spell(&self, output: &[u8], is_plain: impl Fn(&[u8]) -> bool) -> Result<BString, String> {
        let mut spelled = BString::default();
        let blank_end = output.rfind_not_byteset(b"\n").map_or(0, |last| last + 2);
        let mut offset = 0;
        for whole in output.lines_with_terminator() {
            let line = whole.strip_suffix(b"\n").unwrap_or(whole);
            // Blank lines at the end could be taken for mere spacing.
            let may_be_plain = offset < blank_end && is_plain(line);
            spelled.extend(self.spell_line(line, may_be_plain)?);
            spelled.push(b'\n');
            offset += whole.len();
        }
        if !output.is_empty() && !output.ends_with(b"\n") {
            spelled.extend(self.directive(&Kind::NoNewline, b"")?);
            spelled.push(b'\n');
        }
        Ok(spelled)
    }

    fn spell_line(&self, line: &[u8], may_be_plain: bool) -> Result<Vec<u8>, String> {
        if !line.is_utf8() || line.contains(&b'\r') {
            return self.directive(&Kind::Bytes, escape(line).as_bytes());
        }
        let own = self.prefixes.iter().filter(|(_, kinds)| kinds[..] == [Kind::Text]);
        let mut prefixed = own.map(|(prefix, _)| [prefix.as_bytes(), line].concat());
        if let Some(spelled) = prefixed.find(|it| self.meaning(it) == Meaning::Own(&[Kind::Text], line)) {
            return Ok(spelled);
        }
        let is_output = matches!(self.meaning(line), Meaning::Output | Meaning::Blank);
        if may_be_plain && is_output { Ok(line.to_vec()) } else { self.directive(&Kind::Text, line) }
    }

    fn directive(&self, kind: &Kind, text: &[u8]) -> Result<Vec<u8>, String> {
        let line = directive(kind.name(), text);
        if self.meaning(&line) != Meaning::Directive(kind.name().as_bytes(), text) {
            return Err("the suite's `syntax` has no way to state it".into());
        }
        Ok(line)
    }
}

pub fn directive(name: &str, text: &[u8]) -> Vec<u8> {
    let space = if text.is_empty() { "" } else { " " };
    [DIRECTIVE.as_bytes(), name.as_bytes(), space.as_bytes(), text].concat()
}
