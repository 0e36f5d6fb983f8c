//! crosscheck's account of itself, derived from the tables that it reads its config and options with.

mod keys;
mod man;
mod names;
mod options;
mod schema;

pub use man::man;
pub use schema::schema;

const INTRODUCTION: &str = "\
# Reference

Every config key, field, name, command, option and environment variable.
`crosscheck describe reference` prints this page, which is generated from the source.
";

/// `variable` names the environment variable of an option.
pub fn reference(command: clap::Command, variable: fn(&str) -> String) -> String {
    [INTRODUCTION, &keys::markdown(), &names::markdown(), &options::markdown(command, variable)].join("\n")
}

fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let row = |cells: [String; N]| format!("| {} |\n", cells.map(|cell| escape(&cell)).join(" | "));
    let head = format!("{}|{}\n", row(headings.map(String::from)), "---|".repeat(N));
    head + &rows.into_iter().map(row).collect::<String>()
}

/// Help is plain text with `code` in it.
fn escape(cell: &str) -> String {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.replace('<', "&lt;").replace('*', r"\*"),
        _ => piece.to_owned(),
    };
    cell.split('`').enumerate().map(piece).collect::<Vec<_>>().join("`").replace('|', r"\|")
}
