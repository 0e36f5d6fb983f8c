//! What a person would see, and the part of it that came after their input.
//!
//! Output is read off the screen, not out of the byte stream, so however an editor repaints its
//! line, the line stays where it is and never counts as output.

use std::num::NonZeroU16;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use bstr::{ByteSlice, ByteVec};

use super::query::{Asked, Query};
use crate::config::terminal::Size;

/// A screen has no cell for a tab or an invalid byte, so private-use characters stand in for them:
/// this one plus the byte.
const STAND_INS: u32 = 0x10_fe00;
/// The cells of a tab after its first.
const REST_OF_TAB: char = '\u{10ff00}';
/// The last cell of a row, when a wide character did not fit into it.
const PADDING: char = '\u{10ff01}';
/// U+FFFD, which the emulator would drop.
const REPLACEMENT: char = '\u{10ff02}';
/// Asks for the emoji form of the character before it, which can make that one wide.
const EMOJI_FORM: char = '\u{fe0f}';
/// The same at the end of a row, where it must widen nothing: the emulator moves a character that no
/// longer fits to the next row, and loses its place if that scrolls. It has no width, like the original.
const NARROW_EMOJI_FORM: char = '\u{e01ef}';

const TAB_WIDTH: u16 = 8;
const CLEARS: [&[u8]; 2] = [b"\x1b[2J", b"\x1b[H\x1b[J"];

/// Where the input shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    /// On the cursor's line, so output starts on the next.
    OnLine,
    /// At most as `^C` or the like and a line break, so output starts right after those.
    Brief,
    /// Nowhere, so output starts at the cursor.
    Hidden,
}

pub struct Screen {
    parser: vt100::Parser<Asked>,
    /// The start of a character whose end has not come yet.
    partial: Vec<u8>,
    /// The last few bytes, in which to spot the clearing of the screen.
    recent: Vec<u8>,
    /// The row that `text` goes on from.
    row: usize,
    /// From the start of the input's row to the cursor.
    text: Vec<u8>,
    /// How much of `text` has scrolled away, and so is final.
    scrolled: usize,
    echo: Echo,
    /// What the input's row held before the input.
    before: Vec<u8>,
    /// The emulator could not follow the output, so nothing on the screen can be trusted.
    pub is_lost: bool,
}

impl Screen {
    pub fn new(size: Size) -> Self {
        let (rows, columns) = dimensions(size);
        let parser = vt100::Parser::new_with_callbacks(rows, columns, usize::MAX, Asked::default());
        let (partial, recent, text, before) = Default::default();
        Self {
            parser,
            partial,
            recent,
            row: 0,
            text,
            scrolled: 0,
            echo: Echo::Hidden,
            before,
            is_lost: false,
        }
    }

    pub fn state(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn resize(&mut self, size: Size) {
        let (rows, columns) = dimensions(size);
        self.parser.set_size(rows, columns);
        self.parser.screen_mut().clear_scrollback();
    }

    pub fn column(&self) -> u16 {
        self.state().cursor_position().1
    }

    pub fn columns(&self) -> u16 {
        self.state().size().1.get()
    }

    /// Starts new output here. A full-screen program has none, so the mark outlasts it.
    pub fn mark(&mut self, echo: Echo) {
        if !self.state().alternate_screen() {
            self.restart(self.state().cursor_position().0.into(), echo);
            self.text = self.up_to_cursor(self.row);
            self.before.clone_from(&self.text);
        }
    }

    fn restart(&mut self, row: usize, echo: Echo) {
        (self.row, self.echo, self.scrolled) = (row, echo, 0);
        self.text.clear();
        self.before.clear();
    }

    /// All since the mark but the echo. `None` while the cursor is still on the input's line.
    pub fn output(&self) -> Option<&[u8]> {
        if self.state().alternate_screen() {
            return None;
        }
        if self.echo == Echo::OnLine {
            return self.text.split_once_str("\n").map(|(_, output)| output);
        }
        let text = self.text.strip_prefix(&self.before[..]).unwrap_or(&self.text);
        Some(if self.echo == Echo::Brief { after_brief_echo(text) } else { text })
    }

    /// How much text is held, and how much of its end can still change.
    pub fn held(&self) -> (usize, usize) {
        (self.text.len(), self.text.len() - self.scrolled)
    }

    /// The cursor's line, up to the cursor.
    pub fn line(&self) -> Vec<u8> {
        let cursor = self.state().cursor_position().0;
        let first = (0..cursor).rev().take_while(|row| self.state().row_wrapped(*row)).last();
        self.up_to_cursor(first.unwrap_or(cursor).into())
    }

    /// A line for each row, without the blanks that end a row or the screen.
    pub fn snapshot(&self) -> Vec<u8> {
        let mut rows = Vec::new();
        for row in self.state().rows(0, self.columns()) {
            let spaced = row.replace([stand_in(b'\t'), REST_OF_TAB], " ");
            restore(spaced.trim_end_matches([' ', PADDING]), &mut rows);
            rows.push(b'\n');
        }
        rows.truncate(rows.rfind_not_byteset(b"\n").map_or(0, |last| last + 2));
        rows
    }

    /// The modes that differ from those of a new terminal.
    pub fn changed_modes(&self) -> impl Iterator<Item = &'static str> {
        let state = self.state();
        let is_coloured = [state.fgcolor(), state.bgcolor()] != [vt100::Color::Default; 2];
        let is_styled = state.bold() || state.dim() || state.italic() || state.underline() || state.inverse();
        let changes = [
            ("alternate screen", state.alternate_screen()),
            ("application cursor keys", state.application_cursor()),
            ("application keypad", state.application_keypad()),
            ("bracketed paste", state.bracketed_paste()),
            ("hidden cursor", state.hide_cursor()),
            ("mouse reporting", state.mouse_protocol_mode() != vt100::MouseProtocolMode::None),
            ("text attributes", is_coloured || is_styled),
        ];
        changes.into_iter().filter_map(|(name, is_changed)| is_changed.then_some(name))
    }

    /// Shows what the program wrote, and gives the queries in it. No bytes mean that it has ended.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Query> {
        let mut all = std::mem::take(&mut self.partial);
        all.extend_from_slice(bytes);
        let mut chunks = all.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            self.feed_text(chunk.valid());
            let is_cut = std::str::from_utf8(chunk.invalid()).is_err_and(|error| error.error_len().is_none());
            if is_cut && chunks.peek().is_none() && !bytes.is_empty() {
                self.partial = chunk.invalid().to_vec();
            } else {
                chunk.invalid().iter().for_each(|byte| self.print(stand_in(*byte)));
            }
        }
        self.keep_scrolled_rows();
        self.text.truncate(self.scrolled);
        self.text.extend(self.up_to_cursor(self.row));
        std::mem::take(&mut self.parser.callbacks_mut().0)
    }

    fn feed_text(&mut self, text: &str) {
        for piece in text.split_inclusive(|c: char| c == '\t' || c == 'J' || !c.is_ascii()) {
            let (start, last) = piece.char_indices().next_back().unwrap_or_default();
            self.process(&piece.as_bytes()[..start]);
            match last {
                '\t' => self.tab(),
                char::REPLACEMENT_CHARACTER => self.print(REPLACEMENT),
                EMOJI_FORM if self.column() >= self.columns() => self.print(NARROW_EMOJI_FORM),
                _ if last.is_ascii() => self.print(last),
                _ => self.print_maybe_wide(last),
            }
            self.recent.extend_from_slice(&piece.as_bytes()[piece.len().saturating_sub(8)..]);
            self.recent.drain(..self.recent.len().saturating_sub(8));
            if CLEARS.iter().any(|clear| self.recent.ends_with(clear)) && !self.state().alternate_screen() {
                self.parser.screen_mut().clear_scrollback();
                self.restart(0, Echo::Hidden);
            }
        }
    }

    /// The emulator unwraps what it assumes of wide characters, so a slip there would end the run.
    fn process(&mut self, bytes: &[u8]) {
        static QUIET: Once = Once::new();
        QUIET.call_once(|| {
            let usual = panic::take_hook();
            let is_emulator =
                |info: &panic::PanicHookInfo| info.location().is_some_and(|at| at.file().contains("vt100"));
            panic::set_hook(Box::new(move |info| {
                if !is_emulator(info) {
                    usual(info);
                }
            }));
        });
        self.is_lost =
            self.is_lost || panic::catch_unwind(AssertUnwindSafe(|| self.parser.process(bytes))).is_err();
    }

    fn print(&mut self, character: char) {
        self.process(character.encode_utf8(&mut [0; 4]).as_bytes());
    }

    fn is_blank(&self, column: u16) -> bool {
        let cell = self.state().cell(self.state().cursor_position().0, column);
        cell.is_none_or(|cell| !cell.has_contents() && !cell.is_wide_continuation())
    }

    fn tab(&mut self) {
        let column = self.column();
        let stop = ((column / TAB_WIDTH + 1) * TAB_WIDTH).min(self.columns() - 1);
        // Over text, a tab only moves the cursor.
        if !(column..stop).all(|column| self.is_blank(column)) {
            return self.print('\t');
        }
        self.print(stand_in(b'\t'));
        (column + 1..stop).for_each(|_| self.print(REST_OF_TAB));
    }

    /// The emulator takes a row for wrapped only if its last cell is filled.
    fn print_maybe_wide(&mut self, character: char) {
        let last = self.columns() - 1;
        if self.column() == last && self.is_blank(last) {
            self.process(format!("{PADDING}\x1b[{}G", last + 1).as_bytes());
        }
        self.print(character);
    }

    /// Moves the rows that left the screen into `text`, where they take far less room.
    fn keep_scrolled_rows(&mut self) {
        let (gone, height) = (self.state().scrollback_len(), usize::from(self.state().size().0.get()));
        self.text.truncate(self.scrolled);
        for first in (self.row..gone).step_by(height) {
            self.parser.screen_mut().set_scrollback(gone - first);
            append_rows(self.parser.screen(), 0..height.min(gone - first), &mut self.text);
        }
        (self.row, self.scrolled) = (self.row.saturating_sub(gone), self.text.len());
        if gone > 0 {
            self.parser.screen_mut().set_scrollback(0);
            self.parser.screen_mut().clear_scrollback();
        }
    }

    fn up_to_cursor(&self, from: usize) -> Vec<u8> {
        let (row, column) = self.state().cursor_position();
        let mut text = Vec::new();
        if from <= row.into() {
            append_rows(self.state(), from..row.into(), &mut text);
            let cells = (0..column).filter_map(|column| self.state().cell(row, column));
            let shown = cells.filter(|cell| !cell.is_wide_continuation());
            let last: String =
                shown.map(|cell| if cell.has_contents() { cell.contents() } else { " " }).collect();
            restore(&last, &mut text);
        }
        text
    }
}

/// Editors write a space to make the cursor wrap.
fn after_brief_echo(text: &[u8]) -> &[u8] {
    match text {
        [b'^', b'@'..=b'_', rest @ ..] => rest.strip_prefix(b"\n").unwrap_or(rest),
        [b' ', b'\n', rest @ ..] | [b'\n', rest @ ..] => rest,
        _ => text,
    }
}

fn dimensions(size: Size) -> (NonZeroU16, NonZeroU16) {
    [size.rows, size.columns].map(|count| NonZeroU16::new(count).unwrap_or(NonZeroU16::MIN)).into()
}

/// Joins the rows that only the screen's width broke.
fn append_rows(screen: &vt100::Screen, rows: std::ops::Range<usize>, text: &mut Vec<u8>) {
    restore(&screen.contents_between(rows.start as u16, 0, rows.end as u16, 0), text);
}

fn stand_in(byte: u8) -> char {
    char::from_u32(STAND_INS + u32::from(byte)).unwrap_or(REPLACEMENT)
}

/// Appends the bytes that a row stands for.
fn restore(row: &str, text: &mut Vec<u8>) {
    if row.is_ascii() {
        return text.extend_from_slice(row.as_bytes());
    }
    for character in row.chars() {
        match (character, u8::try_from(u32::from(character).wrapping_sub(STAND_INS))) {
            (_, Ok(byte)) => text.push(byte),
            (REST_OF_TAB, _) if text.last() != Some(&b'\t') => text.push(b' '),
            (REST_OF_TAB | PADDING, _) => {}
            (REPLACEMENT, _) => text.push_char(char::REPLACEMENT_CHARACTER),
            (NARROW_EMOJI_FORM, _) => text.push_char(EMOJI_FORM),
            _ => text.push_char(character),
        }
    }
}
