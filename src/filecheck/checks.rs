//! Turns a check file and options into directives that are ready to run.

use super::failure::{Excerpt, Failure};
use super::numeric::parse_block;
use super::pattern::Pattern;
use super::scan::{self, Found, Kind};
use super::text::{canonical, is_blank, quoted};
use super::variables::{Bindings, Id, Names, take_name};
use super::{Options, verify};
use crate::text::visible;
use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct Directive {
    pub kind: Kind,
    pub pattern: Pattern,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    /// The ranges are in the canonical check text.
    File { line: usize, name: Range<usize>, pattern: Range<usize> },
    /// An index into `Options::implicit_check_not`.
    Implicit(usize),
}

/// A parsed check file, which can be run on any number of inputs.
#[derive(Clone, Debug)]
pub struct Checks {
    pub(super) options: Options,
    pub(super) directives: Vec<Directive>,
    pub(super) implicit_nots: Vec<Directive>,
    pub(super) names: Names,
    text: Vec<u8>,
    defined_texts: Vec<(Id, Vec<u8>)>,
    defined_numbers: Vec<(Id, i128)>,
}

impl Checks {
    /// Fails if the options or a directive are invalid, or if there is nothing to check.
    pub fn parse(check_text: &[u8], options: &Options) -> Result<Self, Failure> {
        let (prefixes, comments) = options.prefixes().map_err(Failure::general)?;
        let mut checks = Self {
            options: options.clone(),
            directives: Vec::new(),
            implicit_nots: Vec::new(),
            names: Names::default(),
            text: canonical(check_text.to_vec(), options.strict_whitespace),
            defined_texts: Vec::new(),
            defined_numbers: Vec::new(),
        };
        for definition in &options.defines {
            checks
                .define(definition)
                .map_err(|why| Failure::general(format!("-D {}: {why}", quoted(definition.as_bytes()))))?;
        }
        for (index, source) in options.implicit_check_not.iter().enumerate() {
            let (kind, origin) = (Kind::Not, Origin::Implicit(index));
            let pattern = Pattern::parse(source.as_bytes(), (kind, false), None, options, &mut checks.names)
                .map_err(|why| checks.failure(&origin, &why))?;
            checks.implicit_nots.push(Directive { kind, pattern, origin });
        }

        let mut used = vec![false; prefixes.len()];
        let mut has_position = false;
        let found = scan::directives(&checks.text, &prefixes, &comments);
        checks.directives.reserve_exact(found.len());
        for found in found {
            used[found.prefix] = true;
            let directive = checks.directive(found, has_position)?;
            has_position |= !matches!(directive.kind, Kind::Not | Kind::Dag);
            checks.directives.push(directive);
        }
        require_used(&prefixes, &used, options)?;
        Ok(checks)
    }

    /// Fails at the first directive that `input` does not satisfy. An empty input also fails,
    /// unless the options allow it.
    pub fn run(&self, input: &[u8]) -> Result<(), Failure> {
        verify::verify(self, input.to_vec())
    }

    fn directive(&mut self, found: Found, has_position: bool) -> Result<Directive, Failure> {
        let Found { form, line, name, mut pattern, .. } = found;
        if !self.options.keeps_margins() {
            pattern.start += self.text[pattern.clone()].iter().take_while(|&&b| is_blank(b)).count();
        }
        let source = &self.text[pattern.clone()];
        let origin = Origin::File { line, name, pattern };
        let parsed = form.map_err(String::from).and_then(|form @ (kind, _)| {
            if !has_position && matches!(kind, Kind::Next | Kind::Same | Kind::Empty) {
                return Err("no earlier directive fixes a line for it to follow".into());
            }
            Ok((kind, Pattern::parse(source, form, Some(line), &self.options, &mut self.names)?))
        });
        let (kind, pattern) = parsed.map_err(|why: String| self.failure(&origin, &why))?;
        Ok(Directive { kind, pattern, origin })
    }

    fn define(&mut self, definition: &str) -> Result<(), String> {
        let (name, value) = definition.split_once('=').ok_or("expected NAME=VALUE")?;
        if let Some(name) = name.strip_prefix('#') {
            let block = parse_block(format!("{name}:{value}").as_bytes(), None, &mut self.names)?;
            let (id, expression) = block.defines.zip(block.expression).ok_or("expected a value")?;
            let value = expression.evaluate(&self.initial_bindings(), &self.names)?;
            self.defined_numbers.push((id, value));
            return Ok(());
        }
        let name = name.as_bytes();
        if take_name(&mut &*name) != Some(name) || name.starts_with(b"@") {
            return Err("invalid variable name".into());
        }
        let id = self.names.define_text(name)?;
        // As in LLVM, the first definition of a string stands.
        if self.defined_texts.iter().all(|(earlier, _)| *earlier != id) {
            self.defined_texts.push((id, value.into()));
        }
        Ok(())
    }

    pub(super) fn initial_bindings(&self) -> Bindings<'_> {
        let mut bindings = Bindings::default();
        for (id, text) in &self.defined_texts {
            bindings.set_text(*id, text);
        }
        for (id, value) in &self.defined_numbers {
            bindings.set_number(*id, Some(*value));
        }
        bindings
    }

    /// The pattern as it was written.
    pub(super) fn source(&self, origin: &Origin) -> &[u8] {
        match origin {
            Origin::File { pattern, .. } => &self.text[pattern.clone()],
            Origin::Implicit(index) => self.options.implicit_check_not[*index].as_bytes(),
        }
    }

    pub(super) fn failure(&self, origin: &Origin, why: &str) -> Failure {
        match origin {
            Origin::File { line, name, pattern } => Failure::at(
                *line,
                format!("{}: {why}", visible(&self.text[name.start..name.end.min(name.start + 100)])),
                Excerpt::new(&self.text, name.start..pattern.end),
            ),
            Origin::Implicit(_) => Failure::general(format!("--implicit-check-not: {why}")),
        }
    }
}

/// Whether the options are valid, and neither they nor the text have a directive.
pub fn checks_nothing(check_text: &[u8], options: &Options) -> bool {
    let has_none = |(prefixes, comments): (Vec<&str>, Vec<&str>)| {
        scan::directives(check_text, &prefixes, &comments).is_empty()
    };
    options.implicit_check_not.is_empty() && options.prefixes().is_ok_and(has_none)
}

fn require_used(prefixes: &[&str], used: &[bool], options: &Options) -> Result<(), Failure> {
    let implicit_only = options.check_prefixes.is_empty() && !options.implicit_check_not.is_empty();
    let excused = implicit_only || options.allow_unused_prefixes && used.contains(&true);
    if excused || !used.contains(&false) {
        return Ok(());
    }
    let unused = prefixes.iter().zip(used).filter(|(_, used)| !**used);
    let unused: Vec<_> = unused.map(|(prefix, _)| quoted(prefix.as_bytes())).collect();
    Err(Failure::general(format!("no directive has the prefix {}", unused.join(" or "))))
}
