//! The text that a check looks at.

use std::borrow::Cow;

use bstr::BString;

use super::expect::{Check, Expect, Steps};
use super::{Tools, compare};
use crate::config::{Channel, Compare, Extract, Normalize};
use crate::exec::Outcome;

pub fn channel<'a>(outcome: &'a Outcome, on: &Channel) -> Option<Cow<'a, [u8]>> {
    Some(match on {
        Channel::Stderr => outcome.stderr[..].into(),
        Channel::Output if !outcome.stderr.is_empty() => {
            [&outcome.stdout[..], &outcome.stderr].concat().into()
        }
        Channel::Stdout | Channel::Output => outcome.stdout[..].into(),
        Channel::Named(name) => outcome.named(name.as_bytes())?[..].into(),
    })
}

/// Why there is no text.
pub enum Lack {
    /// The job ended before the check's steps.
    NotReached,
    Error(String),
}

/// The check's channel in its steps, normalised.
pub fn actual<'a>(
    expect: &Expect,
    check: &Check,
    outcomes: &'a [Outcome],
    tools: &dyn Tools,
) -> Result<Cow<'a, [u8]>, Lack> {
    let chosen: Vec<&Outcome> = match &check.steps {
        Steps::Last => outcomes.last().into_iter().collect(),
        Steps::All => outcomes.iter().collect(),
        Steps::Only(steps) => steps.iter().filter_map(|step| outcomes.get(*step)).collect(),
    };
    let missing = || {
        Lack::Error(format!(
            "`{}` was never written, so there is nothing to compare",
            super::shown(check.on.name())
        ))
    };
    let (first, others) = chosen.split_first().ok_or(Lack::NotReached)?;
    let mut text = channel(first, &check.on).ok_or_else(missing)?;
    for outcome in others {
        text.to_mut().extend_from_slice(&channel(outcome, &check.on).ok_or_else(missing)?);
    }
    let text = normalize(expect, check, text, tools).map_err(Lack::Error)?;
    let text = if check.spec.extract.is_empty() { text } else { extract(&check.spec.extract, &text).into() };
    // Bless writes this text, and a set needs no repeats.
    Ok(if matches!(check.spec.compare, Compare::Set) { compare::line_set(&text).into() } else { text })
}

pub fn normalize<'a>(
    expect: &Expect,
    check: &Check,
    mut text: Cow<'a, [u8]>,
    tools: &dyn Tools,
) -> Result<Cow<'a, [u8]>, String> {
    for normalizer in &expect.normalizers {
        if normalizer.on.is_empty()
            || normalizer.on.iter().any(|on| **on == *check.field.name || on == check.on.name())
        {
            let changed = match &normalizer.action {
                Normalize::Replace(pattern, with) => match pattern.replace_all(&text, with.as_bytes()) {
                    Cow::Owned(changed) => changed,
                    Cow::Borrowed(_) => continue,
                },
                Normalize::Command(_) if text.is_empty() => continue,
                Normalize::Command(command) => tools.filter(command, BString::from(&*text))?.into(),
            };
            text = changed.into();
        }
    }
    Ok(text)
}

/// A line for each match, pattern by pattern.
fn extract(extracts: &[Extract], text: &[u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    for Extract { pattern, with, first } in extracts {
        let with = with.as_deref().unwrap_or(if pattern.captures_len() > 1 { "$1" } else { "$0" });
        for found in pattern.captures_iter(text).take(if *first { 1 } else { usize::MAX }) {
            found.expand(with.as_bytes(), &mut lines);
            lines.push(b'\n');
        }
    }
    lines
}
