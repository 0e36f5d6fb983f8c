//! A problem in something the user wrote, with its place and a way out.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::text;

/// Longer lines are cited without an excerpt.
const LONGEST_EXCERPT: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The path from the root.
    pub file: Arc<str>,
    /// Counts from 1; 0 means the whole file.
    pub line: u32,
}

impl Place {
    pub fn new(file: impl Into<Arc<str>>, line: usize) -> Self {
        let line = u32::try_from(line).unwrap_or(u32::MAX);
        Self { file: file.into(), line }
    }

    pub fn file(file: impl Into<Arc<str>>) -> Self {
        Self::new(file, 0)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&text::visible(self.file.as_bytes()))?;
        if self.line > 0 { write!(f, ":{}", self.line) } else { Ok(()) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub message: String,
    pub place: Option<Place>,
    pub help: Option<String>,
    /// The line at `place`, and the part of it that gets the caret.
    excerpt: Option<Box<(String, Range<usize>)>>,
}

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, help: None, excerpt: None }
    }

    pub fn io(action: &str, path: impl fmt::Display, error: &std::io::Error) -> Self {
        Self::new(format!("cannot {action} {path}: {error}"))
    }

    pub fn at(mut self, place: &Place) -> Self {
        self.place.get_or_insert_with(|| place.clone());
        self
    }

    /// Puts a caret under `span` of the file's `content`.
    pub fn within(mut self, file: &str, content: &[u8], span: Range<usize>) -> Self {
        let from = span.start.min(content.len());
        let start = content[..from].rfind_byte(b'\n').map_or(0, |at| at + 1);
        let end = content[from..].find_byte(b'\n').map_or(content.len(), |at| from + at);
        self.place = Some(Place::new(file, text::line_at(content, from)));
        if end - start <= LONGEST_EXCERPT {
            let to = span.end.clamp(from, end);
            let mut line = content[start..from].to_str_lossy().into_owned();
            let caret = line.len();
            line += &content[from..to].to_str_lossy();
            let caret = caret..line.len();
            line += &content[to..end].to_str_lossy();
            self.excerpt = Some(Box::new((line, caret)));
        }
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds another way out, under the help so far.
    pub fn more_help(self, more: &str) -> Self {
        let help = self.help.as_ref().map_or(more.to_owned(), |help| format!("{help}\n{more}"));
        self.help(help)
    }

    /// Suggests the nearest of `known`, or else lists them if they are few.
    pub fn suggest<S: AsRef<str>>(self, wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        let mut known: Vec<S> = known.into_iter().collect();
        if let Some(near) = nearest(wrong, known.iter().map(S::as_ref)) {
            return self.help(format!("did you mean `{near}`?"));
        }
        known.sort_by(|a, b| a.as_ref().cmp(b.as_ref()));
        known.dedup_by(|a, b| a.as_ref() == b.as_ref());
        if known.is_empty() || known.len() > 16 {
            return self;
        }
        let names: Vec<String> = known.iter().map(|name| format!("`{}`", name.as_ref())).collect();
        self.help(format!("the choices are {}", names.join(", ")))
    }

    /// With colours, for a stream that strips them where they are unwanted.
    pub fn render(&self) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        match (&self.place, &self.excerpt) {
            (Some(place), Some(excerpt)) => {
                group = group.element(
                    Snippet::source(&excerpt.0)
                        .line_start(place.line as usize)
                        .path(&*place.file)
                        .annotation(AnnotationKind::Primary.span(excerpt.1.clone())),
                );
            }
            (Some(place), None) => group = group.element(Origin::path(place.to_string())),
            (None, _) => {}
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(text::visible_lines(help.as_bytes())));
        }
        Renderer::styled().render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

/// The name that `wrong` is most likely a slip for.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (wrong.len() / 3).clamp(1, 3);
    let wrong = wrong.to_lowercase();
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(wrong.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}
