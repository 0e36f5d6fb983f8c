//! The sessions in a transcript or a Markdown page, and the way back to their lines.

use std::ops::Range;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::Files;
use super::dialogue::Builder;
use super::kind::Kind;
use super::syntax::{self, DIRECTIVE, MORE, Meaning, Syntax};
use crate::case::{Case, Edit, Slot, Value};
use crate::config::terminal::PromptKind;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::escapes::unescape;
use crate::read::Context;
use crate::read::lines::{self, Line};
use crate::read::markdown::{Block, Page};

/// Consecutive lines of a session: a whole transcript, or one block of a page.
struct Passage<'a> {
    place: Place,
    lines: Vec<Line<'a>>,
    frame: Arc<Frame>,
}

/// What surrounds a passage's lines.
#[derive(Debug, Default)]
struct Frame {
    /// What starts each line, in a list or a quote.
    prefix: String,
    is_fenced: bool,
}

pub fn read(
    files: &Files,
    context: &Context,
    syntax: &Arc<Syntax>,
    file: &Arc<str>,
    content: &[u8],
) -> Result<Vec<Case>> {
    let whole = || Case::new(context.name(file), Place::file(file.clone()));
    let extension = file.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    if !matches!(extension.as_deref(), Some("md" | "markdown" | "mdx")) {
        let passage =
            Passage { place: whole().place, lines: lines::of(content).collect(), frame: Arc::default() };
        return Ok(vec![session(context, syntax, whole(), &[passage])?]);
    }
    let page = Page::parse(file, content)?;
    let is_listed = |lang: &str| files.languages.iter().any(|known| known.eq_ignore_ascii_case(lang));
    if let Some(lost) = page.lost_blocks(is_listed).into_iter().next() {
        return Err(lost);
    }
    let is_session = |block: &&Block| {
        if files.languages.is_empty() { has_input(syntax, block) } else { is_listed(&block.lang) }
    };
    let passages: Vec<Passage> =
        page.blocks().filter(is_session).map(|block| passage(&page, block)).collect();
    if files.joins_blocks && !passages.is_empty() {
        return Ok(vec![session(context, syntax, whole(), &passages)?]);
    }
    let case = |(passage, number): (Passage, usize)| {
        let case = Case::new(format!("{}#{number}", context.name(file)), passage.place.clone());
        session(context, syntax, case, &[passage])
    };
    passages.into_iter().zip(1..).map(case).collect()
}

fn has_input(syntax: &Syntax, block: &Block) -> bool {
    let is_input = |line: &[u8]| match syntax.meaning(line) {
        Meaning::Typed(kind, _) => kind == PromptKind::Main,
        Meaning::Directive(name, _) => Kind::built_in(&name.to_str_lossy()).is_ok(),
        Meaning::Own(kinds, _) => kinds.iter().any(Kind::is_input),
        Meaning::Output | Meaning::Blank => false,
    };
    let mut lines = block.text.as_bytes().lines();
    // A slip in the only prompt is reported, not passed over.
    lines.clone().next().is_some_and(|first| syntax.is_nearly_typed(first)) || lines.any(is_input)
}

fn passage<'a>(page: &Page<'a>, block: &'a Block) -> Passage<'a> {
    let (content, shift) = (page.text.as_bytes(), block.body.start);
    let line = |(written, text): (Line, &'a [u8])| Line {
        number: block.line + written.number,
        start: shift + written.start,
        next: shift + written.next,
        text,
    };
    let lines = lines::of(&content[block.body.clone()]).zip(block.text.as_bytes().lines()).map(line);
    Passage {
        place: page.place(block.line),
        lines: lines.collect(),
        frame: Arc::new(Frame { prefix: block.prefix.clone(), is_fenced: true }),
    }
}

fn session(context: &Context, syntax: &Arc<Syntax>, mut case: Case, passages: &[Passage]) -> Result<Case> {
    let start = passages.iter().find_map(|passage| Some((passage.lines.first()?.start, &passage.frame)));
    let (start, frame) = start.map_or((0, Arc::default()), |(start, frame)| (start, frame.clone()));
    case.home = Some(Arc::new(Stated { kind: Kind::Exit, lines: start..start, frame: frame.clone() }));
    let mut reading = Reading {
        context,
        file: case.place.file.clone(),
        syntax: syntax.clone(),
        outputs: vec![Spot { lines: Vec::new(), vacancy: start, frame, is_in_preamble: true }],
        first_step: 0,
        builder: Builder::new(context, case),
    };
    passages.iter().try_for_each(|passage| reading.passage(passage))?;
    let Reading { builder, outputs, syntax, .. } = reading;
    builder.finish(|step| Some(Arc::new(Output { spot: outputs.get(step)?.clone(), syntax: syntax.clone() })))
}

struct Reading<'a> {
    context: &'a Context<'a>,
    file: Arc<str>,
    /// Grows with each `prompt` statement.
    syntax: Arc<Syntax>,
    builder: Builder<'a>,
    /// One for each step.
    outputs: Vec<Spot>,
    /// The step that was open when the passage began.
    first_step: usize,
}

impl Reading<'_> {
    fn passage(&mut self, Passage { place, lines, frame }: &Passage) -> Result<()> {
        let mut has_statements = false;
        let end = lines.iter().rposition(|line| !line.text.trim().is_empty()).map_or(0, |last| last + 1);
        let mut rest = &lines[..end];
        self.first_step = self.builder.step();
        while let Some((line, after)) = rest.split_first() {
            let (syntax, place) = (self.syntax.clone(), Place::new(self.file.clone(), line.number));
            let mut span = line.start..line.next;
            rest = after;
            let (kinds, text) = match syntax.meaning(line.text) {
                Meaning::Output | Meaning::Blank if self.builder.step() == self.first_step => {
                    check_preamble(&syntax, line.text).map_err(|problem| problem.at(&place))?;
                    continue;
                }
                Meaning::Blank => {
                    self.builder.add_blank(&place);
                    self.outputs[self.builder.step()].lines.push(span);
                    continue;
                }
                Meaning::Output => (vec![Kind::Text], line.text.into()),
                Meaning::Own(kinds, text) => (kinds.to_vec(), text.into()),
                Meaning::Typed(kind, text) => {
                    self.builder.saw_prompt(kind, &place);
                    // A pasted session ends with the prompt at which nothing was typed any more.
                    if rest.is_empty() && text.is_empty() && kind == PromptKind::Main {
                        continue;
                    }
                    (vec![Kind::Type], text.into())
                }
                Meaning::Directive(name, text) => {
                    let kind = self.directive(name).map_err(|problem| problem.at(&place))?;
                    (vec![kind], continued(&syntax, text, &mut rest, &mut span))
                }
            };
            has_statements |= kinds != [Kind::Note];
            self.statement(&kinds, &text, &place, span, frame)?;
        }
        if !has_statements {
            let problem = Diagnostic::new("no line here starts with the prompt, so nothing would be typed");
            return Err(problem.help("compare the lines with the engine's `prompt`").at(place));
        }
        Ok(())
    }

    fn directive(&self, name: &[u8]) -> Result<Kind> {
        if name == MORE.as_bytes() {
            return Err(Diagnostic::new(format!(
                "`{DIRECTIVE}{MORE}` must follow another `{DIRECTIVE}` line"
            )));
        }
        Kind::find(self.context, &name.to_str_lossy(), std::iter::empty())
    }

    fn statement(
        &mut self,
        kinds: &[Kind],
        text: &[u8],
        place: &Place,
        span: Range<usize>,
        frame: &Arc<Frame>,
    ) -> Result<()> {
        let slot = |kind: Kind| -> Option<Arc<dyn Slot>> {
            let is_directive = !self.syntax.has_own(&kind);
            is_directive.then(|| Arc::new(Stated { kind, lines: span.clone(), frame: frame.clone() }) as _)
        };
        match kinds {
            [Kind::Screen] => self.builder.add_screen(text, place, slot(Kind::Screen)),
            [Kind::Exit] if !text.is_empty() => {
                self.builder.state("exit", Value::Text(text.into()), place, slot(Kind::Exit));
            }
            _ => self.builder.add(kinds, text, place)?,
        }
        if kinds.contains(&Kind::Prompt) {
            Arc::make_mut(&mut self.syntax).add_prompt(&unescape(text)?.to_str_lossy())?;
        }
        let step = self.builder.step();
        let is_in_preamble = step == self.first_step;
        let here = Spot { lines: Vec::new(), vacancy: span.end, frame: frame.clone(), is_in_preamble };
        self.outputs.resize(step + 1, here.clone());
        if kinds.iter().any(Kind::is_exact) {
            let output = &mut self.outputs[step];
            // Bless writes at the first line, which can be in a later block than the input.
            if output.lines.is_empty() {
                *output = here;
            }
            output.lines.push(span);
        }
        Ok(())
    }
}

/// Text before the first input is a banner or a title, unless it looks like a slip.
fn check_preamble(syntax: &Syntax, line: &[u8]) -> Result<()> {
    if syntax.is_nearly_typed(line) {
        return Err(Diagnostic::new("this line almost starts with the prompt, and would not be typed")
            .help(format!("mend its spaces, or start it with `{DIRECTIVE}note`")));
    }
    Ok(())
}

/// A directive's text with the lines that continue it, which are taken off `rest` and added to `span`.
fn continued(syntax: &Syntax, text: &[u8], rest: &mut &[Line], span: &mut Range<usize>) -> BString {
    let mut parts: Vec<&[u8]> = Some(text).filter(|text| !text.is_empty()).into_iter().collect();
    while let Some((line, after)) = rest.split_first()
        && let Meaning::Directive(name, more) = syntax.meaning(line.text)
        && name == MORE.as_bytes()
    {
        parts.push(more);
        (*rest, span.end) = (after, line.next);
    }
    bstr::join("\n", parts).into()
}

impl Frame {
    /// Puts whole lines in place of `range`.
    fn splice(&self, case: &Case, content: &[u8], range: Range<usize>, text: &[u8]) -> Edit {
        lines::splice_lines(&case.place.file, content, range, &lines::prefixed(&self.prefix, text))
    }
}

/// Where a step's exact output stands, or would.
#[derive(Clone, Debug)]
struct Spot {
    lines: Vec<Range<usize>>,
    vacancy: usize,
    frame: Arc<Frame>,
    /// It is above its passage's first input, where plain lines are only a banner.
    is_in_preamble: bool,
}

#[derive(Debug)]
struct Output {
    spot: Spot,
    syntax: Arc<Syntax>,
}

impl Slot for Output {
    fn write(&self, case: &Case, _: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let Spot { lines, vacancy, frame, is_in_preamble } = &self.spot;
        let is_fence =
            |line: &[u8]| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with_str(fence));
        let is_only_spaces = |line: &[u8]| !line.is_empty() && line.trim().is_empty();
        let is_fragile = |line: &[u8]| is_only_spaces(line) || (frame.is_fenced && is_fence(line));
        let spelled = self.syntax.spell(value, |line| !is_in_preamble && !is_fragile(line))?;
        let first = lines.first().cloned().unwrap_or(*vacancy..*vacancy);
        let others = lines.iter().skip(1).map(|line| frame.splice(case, content, line.clone(), b""));
        Ok([frame.splice(case, content, first, &spelled)].into_iter().chain(others).collect())
    }
}

/// A directive that bless writes anew: a screen, or the exit status.
#[derive(Debug)]
struct Stated {
    kind: Kind,
    lines: Range<usize>,
    frame: Arc<Frame>,
}

impl Slot for Stated {
    fn write(&self, case: &Case, field: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        let lines: Vec<Vec<u8>> = match self.kind {
            _ if field != self.kind.name() => return Err("a transcript has no place for it".into()),
            Kind::Exit => vec![syntax::directive(field, value.trim())],
            _ => {
                let rows = value.lines().map(|row| syntax::directive(MORE, row));
                [syntax::directive(field, b"")].into_iter().chain(rows).collect()
            }
        };
        let text = [bstr::join("\n", lines), b"\n".to_vec()].concat();
        Ok(vec![self.frame.splice(case, content, self.lines.clone(), &text)])
    }
}
