//! What programs ask a terminal, and what it answers unless a test says otherwise.

use crate::config::terminal::Size;

const WHITE: &str = "rgb:ffff/ffff/ffff";
const BLACK: &str = "rgb:0000/0000/0000";

pub struct Query {
    /// One of those that a test can script.
    pub name: &'static str,
    /// Empty for what this terminal does not support.
    pub answer: String,
}

/// Collects queries as the parser meets them, which is when the cursor's position counts.
#[derive(Default)]
pub struct Asked(pub Vec<Query>);

impl vt100::Callbacks for Asked {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        marker: Option<u8>,
        intermediate: Option<u8>,
        parameters: &[&[u16]],
        action: char,
    ) {
        let size = Size { rows: screen.size().0.get(), columns: screen.size().1.get() };
        let position = || {
            let (row, column) = screen.cursor_position();
            format!("{};{}", row + 1, (column + 1).min(size.columns))
        };
        let report = |code: u8, [height, width]: [u16; 2]| format!("\x1b[{code};{height};{width}t");
        let first = parameters.first().and_then(|values| values.first()).copied().unwrap_or(0);
        let (name, answer) = match (marker, first, intermediate, action) {
            (None, 6, None, 'n') => ("cursor", format!("\x1b[{}R", position())),
            (Some(b'?'), 6, None, 'n') => ("cursor", format!("\x1b[?{}R", position())),
            (None, 5, None, 'n') => ("status", "\x1b[0n".into()),
            // A VT220 with colour.
            (None, 0, None, 'c') => ("attributes", "\x1b[?62;22c".into()),
            (Some(b'>'), 0, None, 'c') => ("model", "\x1b[>1;10;0c".into()),
            (Some(b'>'), 0, None, 'q') => ("version", "\x1bP>|crosscheck\x1b\\".into()),
            (None, 18, None, 't') => ("size", report(8, [size.rows, size.columns])),
            (None, 14, None, 't') => ("pixels", report(4, size.pixels())),
            (None, 16, None, 't') => ("cell", report(6, Size::CELL)),
            (Some(b'?'), 0, None, 'u') => ("keyboard", String::new()),
            (Some(b'?'), _, Some(b'$'), 'p') => ("mode", String::new()),
            _ => return,
        };
        self.0.push(Query { name, answer });
    }

    fn unhandled_osc(&mut self, _: &mut vt100::Screen, parameters: &[&[u8]]) {
        let (name, subject, colour) = match parameters {
            [b"10", b"?"] => ("foreground", "10".into(), WHITE.into()),
            [b"11", b"?"] => ("background", "11".into(), BLACK.into()),
            [b"12", b"?"] => ("cursor-colour", "12".into(), WHITE.into()),
            [b"4", index, b"?"] => match String::from_utf8_lossy(index).parse() {
                Ok(index) => ("palette", format!("4;{index}"), palette(index)),
                Err(_) => return,
            },
            _ => return,
        };
        self.0.push(Query { name, answer: format!("\x1b]{subject};{colour}\x1b\\") });
    }
}

/// Eight colours, their bright forms, a cube of six levels, and greys.
fn palette(index: u8) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let channels = match index {
        0..8 => [1, 2, 4].map(|bit| if index & bit == 0 { 0 } else { 0xcd }),
        8..16 => [1, 2, 4].map(|bit| if index & bit == 0 { 0x55 } else { 0xff }),
        16..232 => [36, 6, 1].map(|weight| level((index - 16) / weight % 6)),
        232.. => [8 + 10 * (index - 232); 3],
    };
    format!("rgb:{}", channels.map(|value| format!("{value:02x}{value:02x}")).join("/"))
}
