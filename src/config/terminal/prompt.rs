//! Finding prompts: at the end of a program's output, and at the start of a transcript's line.

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;

/// Only this much of the output is searched for a prompt.
const LONGEST_PROMPT: usize = 2048;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    /// A regex.
    pub pattern: String,
    pub kind: PromptKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PromptKind {
    Main,
    Continuation,
}

impl PromptKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Continuation => "continuation",
        }
    }
}

impl Prompt {
    pub fn literal(text: &str, kind: PromptKind) -> Self {
        Self { pattern: regex::escape(text), kind }
    }
}

/// Prompts that are tied to one end of a text.
#[derive(Clone, Debug)]
pub struct Prompts {
    at_start: bool,
    patterns: Vec<(Regex, PromptKind)>,
}

impl Prompts {
    pub fn starting(prompts: &[Prompt]) -> Result<Self> {
        Self::new(prompts, true)
    }

    pub fn ending(prompts: &[Prompt]) -> Result<Self> {
        Self::new(prompts, false)
    }

    fn new(prompts: &[Prompt], at_start: bool) -> Result<Self> {
        let mut all = Self { at_start, patterns: Vec::new() };
        prompts.iter().try_for_each(|prompt| all.add(prompt))?;
        Ok(all)
    }

    pub fn add(&mut self, Prompt { pattern, kind }: &Prompt) -> Result<()> {
        let tied = match kind {
            _ if self.at_start => format!(r"\A(?:{pattern})"),
            PromptKind::Main => format!(r"(?:{pattern})\z"),
            // Some editors indent the next line by themselves.
            PromptKind::Continuation => format!(r"(?:{pattern})(?<indent> *)\z"),
        };
        if !self.patterns.iter().any(|(known, _)| known.as_str() == tied) {
            self.patterns.push((crate::config::regex(&tied)?, *kind));
        }
        Ok(())
    }

    /// How many spaces follow the continuation prompt that ends `line`.
    pub fn indent(&self, line: &[u8]) -> usize {
        let indent = |(regex, _): &(Regex, PromptKind)| Some(regex.captures(line)?.name("indent")?.len());
        self.patterns.iter().filter_map(indent).min().unwrap_or(0)
    }

    /// The length and kind of the longest prompt there; of equals, the first.
    pub fn find(&self, text: &[u8]) -> Option<(usize, PromptKind)> {
        let from = if self.at_start { 0 } else { text.len().saturating_sub(LONGEST_PROMPT) };
        let found = |(regex, kind): &(Regex, PromptKind)| Some((regex.find_at(text, from)?.len(), *kind));
        self.patterns.iter().rev().filter_map(found).max_by_key(|(length, _)| *length)
    }
}
