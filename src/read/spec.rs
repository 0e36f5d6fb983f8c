//! `spec`: examples in the format of the CommonMark specification.

use std::ops::Range;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::lines::{self, Line};
use super::{Context, Found, Reader, stated};
use crate::case::{Case, Edit, Field, Slot, Value};
use crate::config::field::Split;
use crate::config::shape::{Key, key, texts};
use crate::config::{FieldSpec, Globs, Node};
use crate::diagnostic::{Diagnostic, Place, Result};

const TAB: &str = "→";

/// A fence this long is no ordinary code block, so it must open an example.
const LONG_FENCE: usize = 20;

#[derive(Debug)]
struct Spec(Globs);

pub fn keys() -> Vec<Key> {
    vec![key("spec", texts(), "Globs of files with examples in the format of the CommonMark spec.")]
}

pub fn load(suite: Node) -> Option<Box<dyn Reader>> {
    Some(Box::new(Spec(Globs::load(suite.get("spec")?))))
}

impl Reader for Spec {
    fn declare(&self, fields: &mut Vec<FieldSpec>) {
        stated::declare(fields, "info", Some(Split::Words));
    }

    fn read(&self, context: &Context, found: &mut Found) {
        context.read_each(&self.0, found, |file, content, found| {
            read_file(context, file, content, &mut found.cases)
        });
    }
}

struct Example<'a> {
    line: usize,
    fence: usize,
    /// The words after `example`.
    info: &'a [u8],
    input: Range<usize>,
    output: Range<usize>,
    output_line: usize,
}

fn read_file(context: &Context, file: &Arc<str>, content: &[u8], cases: &mut Vec<Case>) -> Result<()> {
    let [source, output, section, info] =
        ["source", context.suite.main_stream(), "section", "info"].map(Arc::<str>::from);
    let (name, first) = (context.name(file), cases.len());
    let place = |line| Place::new(file.clone(), line);
    let text = |range: Range<usize>| Value::Text(lines::block(content, range).replace(TAB, "\t").into());
    let mut heading: Option<Field> = None;
    let mut lines = lines::of(content);
    while let Some(line) = lines.next() {
        if let Some(title) = title(line.text) {
            heading = Some(Field::new(section.clone(), Value::Text(title), place(line.number)));
        }
        let example = example(line, &mut lines).map_err(|problem| problem.at(&place(line.number)))?;
        let Some(example) = example else { continue };
        let mut case = Case::new(format!("{name}#{}", cases.len() - first + 1), place(example.line));
        let slot = Output { range: example.output.clone(), fence: example.fence };
        case.fields = vec![
            Field::new(source.clone(), text(example.input), place(example.line + 1)),
            Field {
                slot: Some(Arc::new(slot)),
                ..Field::new(output.clone(), text(example.output), place(example.output_line))
            },
        ];
        case.fields.extend(heading.clone());
        if !example.info.is_empty() {
            case.fields.push(Field::new(info.clone(), Value::Text(example.info.into()), case.place.clone()));
        }
        case.fields.shrink_to_fit();
        cases.push(case);
    }
    if cases.len() == first {
        let problem = Diagnostic::new("this file has no examples").at(&place(0));
        return Err(problem.help("if it should have none, list it under the suite's `ignore`"));
    }
    Ok(())
}

/// The text of a heading, cut short because every example below it keeps a copy.
fn title(line: &[u8]) -> Option<BString> {
    let rest = line.strip_prefix(b"#")?.trim_start_with(|c| c == '#').strip_prefix(b" ")?;
    Some(crate::text::brief(rest.trim(), 200).into())
}

fn backticks(line: &[u8]) -> usize {
    line.iter().take_while(|byte| **byte == b'`').count()
}

fn is_fence(line: &[u8], length: usize) -> bool {
    backticks(line) >= length
}

/// The example that `opening` starts, if it does.
fn example<'a>(opening: Line<'a>, lines: &mut impl Iterator<Item = Line<'a>>) -> Result<Option<Example<'a>>> {
    let fence = backticks(opening.text.trim_start());
    let words = opening.text.trim_start()[fence..].trim();
    let info = words.strip_prefix(b"example").filter(|rest| rest.first().is_none_or(u8::is_ascii_whitespace));
    let Some(info) = info.filter(|_| is_fence(opening.text, 3)) else {
        let problem = Diagnostic::new("this fence does not open an example")
            .help("expected the backticks at the start of the line, and then `example`");
        return if fence >= LONG_FENCE { Err(problem) } else { Ok(None) };
    };
    let mut dot: Option<Line> = None;
    for line in lines {
        if dot.is_none() && line.text.trim_end() == b"." {
            dot = Some(line);
        } else if is_fence(line.text, fence) {
            if !line.text[backticks(line.text)..].trim().is_empty() {
                break;
            }
            let dot = dot.ok_or_else(|| Diagnostic::new("this example has no `.` line before its output"))?;
            return Ok(Some(Example {
                line: opening.number,
                fence,
                info: info.trim(),
                input: opening.next..dot.start,
                output: dot.next..line.start,
                output_line: dot.number + 1,
            }));
        }
    }
    Err(Diagnostic::new("this example is never closed").help(format!("end it with {fence} backticks")))
}

#[derive(Debug)]
struct Output {
    range: Range<usize>,
    fence: usize,
}

impl Slot for Output {
    fn write(&self, case: &Case, _: &str, content: &[u8], value: &[u8]) -> Result<Vec<Edit>, String> {
        lines::check_block(value)?;
        if value.contains_str(TAB) {
            return Err(format!("it has a `{TAB}`, which would be read as a tab"));
        }
        if value.lines().any(|line| is_fence(line, self.fence)) {
            return Err("one of its lines would close the example".into());
        }
        Ok(vec![lines::splice(&case.place.file, content, self.range.clone(), &value.replace("\t", TAB))])
    }
}
