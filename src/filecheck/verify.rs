//! Walks an input and holds it to the directives.

use super::checks::{Checks, Directive};
use super::failure::{Excerpt, Failure, nearest_line};
use super::pattern::Substitution;
use super::regex::{Haystack, Searcher, Values};
use super::scan::Kind;
use super::text::{canonical, quoted};
use super::variables::Bindings;
use crate::text::visible;
use memchr::memchr2;
use std::ops::Range;

type Span = Range<usize>;

const BEGAN: &str = "the search began here";
const MAX_VALUES_SHOWN: usize = 8;

pub fn verify(checks: &Checks, input: Vec<u8>) -> Result<(), Failure> {
    let options = &checks.options;
    if input.is_empty() && !options.allow_empty {
        return Err(Failure::general("the input is empty; --allow-empty permits that".into()));
    }
    let exact = canonical(input, options.strict_whitespace);
    let folded = options.ignore_case.then(|| exact.to_ascii_lowercase());
    let mut matcher = Matcher {
        checks,
        input: Haystack { folded: folded.as_deref().unwrap_or(&exact), exact: &exact },
        bindings: checks.initial_bindings(),
        values: Values::default(),
        searcher: Searcher::default(),
    };

    // Labels are found first, and fence in the directives that lead up to them.
    let (mut rest, mut start) = (&checks.directives[..], 0);
    loop {
        let label = rest.iter().position(|directive| directive.kind == Kind::Label);
        let end = match label {
            Some(index) => matcher.require(&rest[index], start..exact.len())?.end,
            None => exact.len(),
        };
        if options.enable_var_scope && rest.len() < checks.directives.len() {
            matcher.bindings.clear_locals(&checks.names);
        }
        let Some(index) = label else {
            return matcher.block(rest, start..end, true);
        };
        matcher.block(&rest[..=index], start..end, false)?;
        (rest, start) = (&rest[index + 1..], end);
    }
}

struct Matcher<'a> {
    checks: &'a Checks,
    input: Haystack<'a>,
    bindings: Bindings<'a>,
    /// The substitutions of the latest search.
    values: Values,
    searcher: Searcher,
}

impl<'a> Matcher<'a> {
    fn block(&mut self, directives: &'a [Directive], span: Span, last: bool) -> Result<(), Failure> {
        let mut at = span.start;
        // These wait for the next match, which ends the text that they guard.
        let mut nots: Vec<_> = self.checks.implicit_nots.iter().collect();
        for group in directives.chunk_by(|a, b| a.kind == Kind::Dag && b.kind == Kind::Dag) {
            let directive = &group[0];
            let matched = match directive.kind {
                Kind::Not => {
                    nots.push(directive);
                    continue;
                }
                Kind::Dag => self.unordered(group, at..span.end)?,
                _ => self.ordered(directive, at..span.end)?,
            };
            self.forbid(&nots, at..matched.start)?;
            nots.clear();
            if directive.kind != Kind::Dag {
                nots.extend(&self.checks.implicit_nots);
            }
            at = matched.end;
        }
        if last { self.forbid(&nots, at..span.end) } else { Ok(()) }
    }

    fn ordered(&mut self, directive: &Directive, span: Span) -> Result<Span, Failure> {
        let mut matched = self.require(directive, span.clone())?;
        let (wanted, why) = match directive.kind {
            Kind::Count(count) => {
                for done in 1..count {
                    let next = self.require(directive, matched.end..span.end).map_err(|failure| {
                        failure.with_note(format!("it matched {done} of {count} times"))
                    })?;
                    // An empty match that defines nothing would repeat for ever.
                    if next.end == matched.end && directive.pattern.captures.is_empty() {
                        break;
                    }
                    matched.end = next.end;
                }
                return Ok(matched);
            }
            Kind::Same => (0, "is not on the line of the previous match"),
            Kind::Next | Kind::Empty => (1, "is not on the line after the previous match"),
            _ => return Ok(matched),
        };
        if directive.kind == Kind::Empty {
            // The pattern starts with the line break before the empty line.
            matched.start += 1;
        }
        let text = self.input.exact;
        let mut breaks = line_breaks(&text[span.start..matched.start]);
        let (first, second) = (breaks.next(), breaks.next());
        if first.iter().chain(&second).count() == wanted {
            return Ok(matched);
        }
        let mut failure = self.failure(directive, why).with_place(BEGAN, self.point(span.start));
        if let (Some(offset), Some(_), 1) = (first, second, wanted) {
            failure = failure.with_place("this is the next line", self.point(span.start + offset));
        }
        Err(failure.with_place("the first match is here", Excerpt::new(text, matched)))
    }

    /// Matches a run of `-DAG` directives, and returns the span from the first match to the last.
    fn unordered(&mut self, group: &[Directive], span: Span) -> Result<Span, Failure> {
        let mut taken: Vec<Span> = Vec::new();
        for directive in group {
            let (mut from, mut index) = (span.start, 0);
            loop {
                let matched = self.require(directive, from..span.end).map_err(|failure| {
                    if index == 0 {
                        return failure;
                    }
                    failure.with_note("earlier matches overlap those of other -DAG lines".into())
                })?;
                index += taken[index..].partition_point(|other| other.end <= matched.start);
                match taken.get(index) {
                    _ if self.checks.options.allow_deprecated_dag_overlap => {
                        let all = taken.pop().unwrap_or(matched.clone());
                        taken.push(all.start.min(matched.start)..all.end.max(matched.end));
                        break;
                    }
                    Some(other) if other.start < matched.end => (from, index) = (other.end, index + 1),
                    _ => {
                        taken.insert(index, matched);
                        break;
                    }
                }
            }
        }
        Ok(taken[0].start..taken[taken.len() - 1].end)
    }

    fn forbid(&mut self, nots: &[&Directive], span: Span) -> Result<(), Failure> {
        for directive in nots {
            if let Some(matched) = self.find(directive, span.clone())? {
                return Err(self
                    .failure(directive, "must not appear, but does")
                    .with_place(BEGAN, self.point(span.start))
                    .with_place("it appears here", Excerpt::new(self.input.exact, matched)));
            }
        }
        Ok(())
    }

    fn require(&mut self, directive: &Directive, span: Span) -> Result<Span, Failure> {
        if let Some(matched) = self.find(directive, span.clone())? {
            return Ok(matched);
        }
        let mut failure = self.failure(directive, "was not found").with_place(BEGAN, self.point(span.start));
        let literals = directive.pattern.items.iter().filter_map(|item| self.values.literal(item));
        if let Some(line) = nearest_line(literals, self.input.folded, span.clone()) {
            failure = failure.with_place("the nearest miss", Excerpt::new(self.input.exact, line));
        }
        if span.end < self.input.exact.len() {
            failure = failure.with_place("the search ended at this label", self.point(span.end));
        }
        Err(failure)
    }

    /// Searches `span` as if it were the whole input, and binds what a match captures.
    fn find(&mut self, directive: &Directive, span: Span) -> Result<Option<Span>, Failure> {
        let checks = self.checks;
        let failure = |why: String| checks.failure(&directive.origin, &why);
        self.substitute(&directive.pattern.substitutions).map_err(failure)?;
        let (items, text) = (&directive.pattern.items, self.input.slice(span.clone()));
        let Some(bounds) = self.searcher.find(items, &self.values, text).map_err(failure)? else {
            return Ok(None);
        };
        for capture in &directive.pattern.captures {
            let text = &text.exact[bounds[capture.items.start]..bounds[capture.items.end]];
            match capture.format {
                Some(format) => self.bindings.set_number(capture.variable, format.read(text)),
                None => self.bindings.set_text(capture.variable, text),
            }
        }
        Ok(Some(span.start + bounds[0]..span.start + bounds[items.len()]))
    }

    fn substitute(&mut self, substitutions: &[Substitution]) -> Result<(), String> {
        let (Values { bytes, ends }, names) = (&mut self.values, &self.checks.names);
        bytes.clear();
        ends.clear();
        for substitution in substitutions {
            match substitution {
                Substitution::Text(id) => bytes.extend(self.bindings.text(*id, names)?),
                Substitution::Number(expression, format) => {
                    let value = expression.evaluate(&self.bindings, names)?;
                    bytes.extend(format.show(value)?.bytes());
                }
            }
            ends.push(bytes.len());
        }
        if self.checks.options.ignore_case {
            bytes.make_ascii_lowercase();
        }
        Ok(())
    }

    fn point(&self, at: usize) -> Excerpt {
        Excerpt::new(self.input.exact, at..at)
    }

    /// A failure of the directive that was searched for last.
    fn failure(&self, directive: &Directive, why: &str) -> Failure {
        let subject = match directive.kind {
            Kind::Empty => "an empty line".into(),
            _ => quoted(self.checks.source(&directive.origin)),
        };
        let mut failure = self.checks.failure(&directive.origin, &format!("{subject} {why}"));
        let substitutions = directive.pattern.substitutions.iter().enumerate();
        for (index, substitution) in substitutions.take(MAX_VALUES_SHOWN) {
            let name = match substitution {
                Substitution::Text(id) => visible(self.checks.names.name(*id)),
                Substitution::Number(..) => format!("substitution {}", index + 1),
            };
            failure = failure.with_note(format!("{name} is {}", quoted(self.values.get(index))));
        }
        failure
    }
}

/// The offset after each line break. A CR counts as one, and so does a CR next to an LF.
fn line_breaks(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += memchr2(b'\n', b'\r', &text[at..])?;
        at += if matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 };
        Some(at)
    })
}
