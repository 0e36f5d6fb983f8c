//! crosscheck beside its peers: `cargo bench --bench speed [-- ROW...]`.
//!
//! Every figure is a ratio of two timings made in turns, and every timed run must pass.

mod cache;
mod commands;
mod html;
mod hunt;
mod lit;
mod measure;
mod peers;
mod prefork;
mod remote;
mod scale;
mod shards;
mod spec;
mod table;
mod terminal;
mod tiny;

const ROWS: &[(&str, fn())] = &[
    ("tiny", tiny::run),
    ("compile", cache::compile),
    ("cutoff", cache::cutoff),
    ("library", cache::library),
    ("prefork", prefork::run),
    ("lit", lit::suite),
    ("filecheck", lit::matcher),
    ("remote", remote::run),
    ("scale", scale::many),
    ("single", scale::single),
    ("commands", commands::run),
    ("shards", shards::balance),
    ("merge", shards::merge),
    ("html", html::run),
    ("table", table::run),
    ("batch", spec::batch),
    ("spec", spec::load),
    ("terminal", terminal::run),
    ("fuzz", hunt::fuzz),
    ("reduce", hunt::reduce),
];

fn main() {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names: Vec<&str> = ROWS.iter().map(|(name, _)| *name).collect();
    assert!(wanted.iter().all(|name| names.contains(&name.as_str())), "the rows are {names:?}");
    for (name, run) in ROWS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name)) {
        println!("\n{name}");
        run();
    }
}
