//! One manual page for all the commands.

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, line_break, roman};

use super::options::{self, ENVIRONMENT};

const FILES: [(&str, &str); 2] = [
    ("crosscheck.toml", "The config. `crosscheck describe reference` lists its keys."),
    (".crosscheck/", "The cache and what failed jobs left, beside the config. It can always be deleted."),
];

pub fn man(command: Command, variable: fn(&str) -> String) -> std::io::Result<Vec<u8>> {
    let (head, mut page) = (Man::new(command.clone()), Vec::new());
    head.render_title(&mut page)?;
    head.render_name_section(&mut page)?;

    let mut roff = Roff::new();
    let usage = command.clone().render_usage().to_string();
    roff.control("SH", ["SYNOPSIS"]).text([roman(usage.trim_start_matches("Usage: "))]);
    roff.control("SH", ["DESCRIPTION"]);
    for paragraph in [command.get_long_about(), command.get_after_help()].into_iter().flatten() {
        roff.control("PP", []).text([roman(paragraph.to_string())]);
    }
    roff.control("SH", ["COMMANDS"]);
    options::commands(&command).for_each(|(usage, about)| define(&mut roff, &usage, &about));
    roff.control("SH", ["OPTIONS"]);
    for entry in options::entries(&command, variable) {
        define(&mut roff, &entry.usage, &entry.help);
        roff.text([
            line_break(),
            roman(format!("For {}; or {}.", entry.commands.join(", "), entry.variable)),
        ]);
    }
    for (heading, entries) in [("ENVIRONMENT", ENVIRONMENT), ("FILES", &FILES)] {
        roff.control("SH", [heading]);
        entries.iter().for_each(|(term, meaning)| define(&mut roff, term, meaning));
    }
    roff.to_writer(&mut page).map(|()| page)
}

fn define(roff: &mut Roff, term: &str, meaning: &str) {
    roff.control("TP", []).text([bold(term)]).text([roman(meaning)]);
}
