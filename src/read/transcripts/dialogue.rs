//! A session's statements, however they were written, to its exchanges and their expectations.

use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::kind::{Kind, fields};
use crate::case::{Case, Dialogue, Field, OwnSteps, Slot, Turn, Value};
use crate::config::terminal::{Exchange, Input, PromptKind, Until, recorded};
use crate::config::{self, Channel, Setting, keystrokes};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::escapes::unescape;
use crate::read::Context;
use crate::read::stated::{self, Target};
use crate::text;

/// What is gathered of a step before it can become fields.
#[derive(Default)]
struct Expected {
    exact: Option<(BString, Place)>,
    /// Blank lines that may only be there to set steps apart.
    blanks: Option<(usize, Place)>,
    /// Regexes for consecutive whole lines.
    lines: Option<(Vec<String>, Place)>,
    /// Something else speaks of the output, so it need not be empty.
    is_lifted: bool,
    /// The same, but only for these engines.
    lifted_for: Vec<Arc<str>>,
}

pub struct Builder<'a> {
    context: &'a Context<'a>,
    case: Case,
    dialogue: Dialogue,
    expected: Vec<Expected>,
    /// The steps from here on are soft.
    is_soft: bool,
}

impl<'a> Builder<'a> {
    pub fn new(context: &'a Context<'a>, case: Case) -> Self {
        let (dialogue, place) = (Dialogue { exchanges: Vec::new(), turns: Vec::new() }, case.place.clone());
        let mut builder = Self { context, case, dialogue, expected: Vec::new(), is_soft: false };
        builder.begin(Exchange::default(), b"start", &place);
        builder.open().is_lifted = true;
        builder
    }

    /// The open step.
    pub fn step(&self) -> usize {
        self.expected.len() - 1
    }

    /// One text that is several statements at once. A kind that takes no text passes over it.
    pub fn add(&mut self, kinds: &[Kind], text: &[u8], place: &Place) -> Result<()> {
        if !text.trim().is_empty() && !kinds.iter().any(Kind::takes_text) {
            let name = kinds.first().map_or("", Kind::name);
            return Err(Diagnostic::new(format!("`{name}` takes no text")).at(place));
        }
        kinds.iter().try_for_each(|kind| self.add_one(kind, text, place)).map_err(|problem| problem.at(place))
    }

    /// An empty line of output, unless the step says what it wants in another way.
    pub fn add_blank(&mut self, place: &Place) {
        self.open().blanks.get_or_insert_with(|| (0, place.clone())).0 += 1;
    }

    /// The transcript shows that the open step ended at this kind of prompt.
    pub fn saw_prompt(&mut self, kind: PromptKind, place: &Place) {
        if self.exchange().until == Until::Prompt {
            self.check(fields::PROMPT_KIND, Value::Text(kind.name().into()), place, None);
        }
    }

    /// Like a `screen` statement, which bless can rewrite through `slot`.
    pub fn add_screen(&mut self, text: &[u8], place: &Place, slot: Option<Arc<dyn Slot>>) {
        let rows: Vec<&[u8]> = text.lines().map(<[u8]>::trim_ascii_end).collect();
        let screen = crate::read::lines::unix(bstr::join("\n", rows).trim_ascii_end());
        self.open().is_lifted = true;
        self.check(fields::SCREEN, Value::Text(screen), place, slot);
    }

    fn add_one(&mut self, kind: &Kind, text: &[u8], place: &Place) -> Result<()> {
        let may_be_empty = matches!(kind, Kind::Type | Kind::Text | Kind::Bytes | Kind::Screen | Kind::Note)
            || matches!(kind, Kind::Lines | Kind::Pattern | Kind::Field(_));
        if text.is_empty() && kind.takes_text() && !may_be_empty {
            return Err(Diagnostic::new(format!("`{}` needs some text", kind.name())));
        }
        match kind {
            Kind::Type => self.add_typed(text, place)?,
            Kind::Paste => {
                self.begin(Exchange::of(vec![Input::Paste(text.into()), Input::Enter]), text, place)
            }
            Kind::Keys => self.begin(exchange_of(keystrokes::keys(text)?)?, text, place),
            Kind::Send => self.begin(exchange_of(raw_inputs(&unescape(text)?))?, text, place),
            Kind::Resize => {
                let size = keystrokes::size(&text.to_str_lossy())?;
                self.begin(Exchange::of(vec![Input::Resize(size)]), text, place);
            }
            Kind::Await => self.add_await(utf8(text)?, place)?,
            Kind::Reply => self.add_reply(text, place)?,
            Kind::Prompt => self.add_prompt(&unescape(text)?, place)?,
            Kind::Text => self.add_exact(text, place),
            Kind::Bytes => self.add_exact(&unescape(text)?, place),
            Kind::NoNewline => self.drop_newline()?,
            Kind::Lines => self.add_lines(literal_lines(text), place),
            Kind::Pattern => self.add_lines(format!("(?:{})", utf8(text)?), place),
            Kind::Contains => self.check_output("stdout_contains", text, place),
            Kind::Excludes => self.check_output("stdout_excludes", text, place),
            Kind::Matches => self.check_output("stdout_matches", text, place),
            Kind::Error => self.check_output(fields::MESSAGE, text, place),
            Kind::Raw => self.check_output(fields::RAW, &unescape(text)?, place),
            Kind::Quiet => {
                self.open().is_lifted = true;
                self.check(fields::DIAGNOSTIC, Value::Text(BString::default()), place, None);
            }
            Kind::Screen => self.add_screen(text, place, None),
            Kind::Any => self.open().is_lifted = true,
            Kind::Restored => self.state(fields::MODES, Value::Text(BString::default()), place, None),
            Kind::Exit => self.state("exit", Value::Text(text.into()), place, None),
            Kind::Soft => self.is_soft = true,
            Kind::Note => {}
            Kind::Field(key) => self.add_field(key, text, place)?,
        }
        Ok(())
    }

    fn open(&mut self) -> &mut Expected {
        let step = self.step();
        &mut self.expected[step]
    }

    fn exchange(&mut self) -> &mut Exchange {
        let step = self.step();
        &mut self.dialogue.exchanges[step]
    }

    fn begin(&mut self, exchange: Exchange, name: &[u8], place: &Place) {
        let name = if name.is_empty() { "Enter".into() } else { text::brief(name, 60).into() };
        self.dialogue.exchanges.push(exchange);
        self.dialogue.turns.push(Turn { name, place: place.clone(), is_soft: self.is_soft });
        self.expected.push(Expected::default());
    }

    /// A field of the whole case.
    pub fn state(&mut self, name: &str, value: Value, place: &Place, slot: Option<Arc<dyn Slot>>) {
        self.case.fields.push(Field { slot, ..Field::new(name, value, place.clone()) });
    }

    /// An expectation of the open step.
    fn check(&mut self, name: &str, value: Value, place: &Place, slot: Option<Arc<dyn Slot>>) {
        self.push_check(self.step(), Field { slot, ..Field::new(name, value, place.clone()) });
    }

    fn push_check(&mut self, step: usize, field: Field) {
        self.case.fields.push(Field { step: Some(step as u32), ..field });
    }

    fn check_output(&mut self, name: &str, item: &[u8], place: &Place) {
        self.open().is_lifted = true;
        self.check(name, Value::List(vec![item.into()]), place, None);
    }

    /// Each line is a step of its own, since its echo would pass for the output of the one before.
    fn add_typed(&mut self, text: &[u8], place: &Place) -> Result<()> {
        for line in text.lines().chain(text.is_empty().then_some(text)) {
            if line.contains(&b'\r') {
                return Err(Diagnostic::new("this input has a carriage return in it")
                    .help("end lines with LF or CRLF"));
            }
            self.begin(Exchange::line(line), line, place);
        }
        Ok(())
    }

    fn add_await(&mut self, pattern: &str, place: &Place) -> Result<()> {
        if config::regex(pattern)?.is_match(b"") {
            return Err(Diagnostic::new("this matches empty output, so it would not wait at all"));
        }
        if matches!(self.exchange().until, Until::Output(_)) {
            return Err(Diagnostic::new("this step already has an `await`"));
        }
        self.exchange().until = Until::Output(pattern.to_owned());
        // The wait also ends when the program does.
        self.check_output("stdout_matches", pattern.as_bytes(), place);
        Ok(())
    }

    fn add_reply(&mut self, text: &[u8], place: &Place) -> Result<()> {
        let (query, parts) = text.trim().split_once_str(" ").unwrap_or((text.trim(), b""));
        let reply = keystrokes::reply(&query.to_str_lossy(), parts)?;
        // A reply that nobody asked for tests nothing.
        self.check(fields::QUERIES, Value::List(vec![format!("^{}$", reply.query).into()]), place, None);
        self.exchange().replies.push(reply);
        Ok(())
    }

    fn add_prompt(&mut self, prompt: &[u8], place: &Place) -> Result<()> {
        let exchange = self.exchange();
        if exchange.new_prompt.is_some() || matches!(exchange.until, Until::Output(_)) {
            return Err(Diagnostic::new("this step already says what it waits for"));
        }
        (exchange.until, exchange.new_prompt) = (Until::Prompt, Some(utf8(prompt)?.to_owned()));
        self.check(fields::PROMPT, Value::Text(prompt.into()), place, None);
        Ok(())
    }

    fn add_exact(&mut self, line: &[u8], place: &Place) {
        let (blanks, first) = self.open().blanks.take().unwrap_or((0, place.clone()));
        let (exact, _) = self.open().exact.get_or_insert_with(|| (BString::default(), first));
        exact.extend([&b"\n".repeat(blanks), line, b"\n"].concat());
    }

    fn drop_newline(&mut self) -> Result<()> {
        let dropped = self.open().exact.as_mut().and_then(|(exact, _)| exact.pop_if(|last| *last == b'\n'));
        dropped.map(drop).ok_or_else(|| Diagnostic::new("`no-newline` must follow a line of output"))
    }

    fn add_lines(&mut self, pattern: String, place: &Place) {
        self.open().is_lifted = true;
        self.open().lines.get_or_insert_with(|| (Vec::new(), place.clone())).0.push(pattern);
    }

    fn add_field(&mut self, key: &str, text: &[u8], place: &Place) -> Result<()> {
        let target = Target::find(self.context, key)?;
        let value = match &target.spec.check {
            Some(check) if check.on == Channel::Stderr => {
                return Err(Diagnostic::new("a terminal has one stream, so a step has no stderr to check"));
            }
            Some(check) if check.on.name() == recorded::RAW => Value::List(vec![unescape(text)?]),
            Some(check) if check.kind.takes_list() => Value::List(vec![text.into()]),
            _ if text.is_empty() && stated::is_flag(target.spec) => Value::Text("true".into()),
            _ => target.one_line(text)?,
        };
        let field = target.field(value, place.clone(), None);
        if target.spec.check.as_ref().is_some_and(|check| check.artifact.is_none()) {
            match &field.engine {
                Some(engine) => self.open().lifted_for.push(engine.clone()),
                None => self.open().is_lifted = true,
            }
            self.push_check(self.step(), field);
        } else {
            self.case.fields.push(field);
        }
        Ok(())
    }

    /// `slot` tells where a step's exact output is written.
    pub fn finish(mut self, slot: impl Fn(usize) -> Option<Arc<dyn Slot>>) -> Result<Case> {
        let is_off = |default: &config::Assignment| {
            &*default.field == "stdout" && matches!(default.value, Setting::Flag(false))
        };
        let expects_silence = !self.context.suite.defaults.iter().any(is_off);
        for (step, expected) in std::mem::take(&mut self.expected).into_iter().enumerate() {
            self.finish_step(step, expected, expects_silence, slot(step))?;
        }
        let can_fail = |field: &Field| {
            let is_check = self.context.suite.field(&field.name).is_some_and(|spec| spec.is_expectation());
            let is_soft = field.step.is_some_and(|step| self.dialogue.turns[step as usize].is_soft);
            is_check && !is_soft && &*field.name != fields::PROMPT_KIND
        };
        if !self.case.fields.iter().any(can_fail) {
            return Err(Diagnostic::new("this session checks nothing").at(&self.case.place));
        }
        Ok(Case { steps: Some(Arc::new(OwnSteps::Session(self.dialogue))), ..self.case })
    }

    fn finish_step(
        &mut self,
        step: usize,
        mut expected: Expected,
        expects_silence: bool,
        slot: Option<Arc<dyn Slot>>,
    ) -> Result<()> {
        let Turn { place, is_soft, .. } = &self.dialogue.turns[step];
        let (silent_at, is_soft) = (expects_silence.then(|| place.clone()), *is_soft);
        let is_for_all = expected.exact.is_some() || expected.lifted_for.is_empty();
        if let Some((exact, place)) = expected.exact_output(silent_at) {
            let field = Field::new("stdout", Value::Text(exact), place);
            if is_for_all {
                self.push_check(step, Field { slot, ..field });
            } else {
                // A check for one engine says nothing of what the others print.
                let engines = self.context.engine_names().map(Arc::from);
                for engine in engines.filter(|engine| !expected.lifted_for.contains(engine)) {
                    self.push_check(step, Field { engine: Some(engine), ..field.clone() });
                }
            }
        }
        let Some((lines, place)) = expected.lines else { return Ok(()) };
        if lines.iter().any(|line| !line.is_empty() && line != "(?:)") {
            let pattern = Value::List(vec![format!("^{}$", lines.join(r"\n")).into()]);
            self.push_check(step, Field::new("stdout_matches", pattern, place));
        } else if !is_soft {
            return Err(Diagnostic::new("there is no text here, so this checks nothing").at(&place));
        }
        Ok(())
    }
}

impl Expected {
    /// A step that says nothing of its output must print none, if it is given a place to say so.
    fn exact_output(&mut self, silent_at: Option<Place>) -> Option<(BString, Place)> {
        let blanks = self.blanks.take().map(|(count, place)| (BString::from(b"\n".repeat(count)), place));
        match (self.exact.take(), blanks) {
            (Some((mut exact, place)), blanks) => {
                exact.extend(blanks.into_iter().flat_map(|(blanks, _)| Vec::from(blanks)));
                Some((exact, place))
            }
            _ if self.is_lifted => None,
            (None, blanks) => blanks.or(silent_at.map(|place| (BString::default(), place))),
        }
    }
}

fn utf8(text: &[u8]) -> Result<&str> {
    text.to_str().map_err(|_| Diagnostic::new("this is not UTF-8"))
}

/// A regex for exactly these bytes.
fn literal_lines(text: &[u8]) -> String {
    let chunk = |chunk: bstr::Utf8Chunk| {
        let invalid: String = chunk.invalid().iter().map(|byte| format!(r"(?-u:\x{byte:02x})")).collect();
        regex::escape(chunk.valid()) + &invalid
    };
    ByteSlice::utf8_chunks(text).map(chunk).collect()
}

fn raw_inputs(bytes: &[u8]) -> Vec<Input> {
    match bytes.strip_suffix(b"\r") {
        Some(line) => Exchange::line(line).inputs,
        None => vec![Input::Bytes(bytes.into())],
    }
}

/// The echo of a second line would pass for the output of the first.
fn exchange_of(inputs: Vec<Input>) -> Result<Exchange> {
    let goes_on = |(index, input): (usize, &Input)| {
        let is_last = index + 1 == inputs.len();
        match input {
            Input::Bytes(bytes) if !bytes.starts_with(b"\x1b[200~") => {
                bytes.find_byteset(b"\r\n").is_some_and(|at| !is_last || at + 1 < bytes.len())
            }
            other => *other == Input::Enter && !is_last,
        }
    };
    if inputs.iter().enumerate().any(goes_on) {
        return Err(
            Diagnostic::new("a step ends with its first Enter").help("make a step of what follows it")
        );
    }
    Ok(Exchange::of(inputs))
}
