//! Gates, fixed points, shards and saved reports, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod choosing;
mod fixed_point;
mod shards;
mod stages;

/// Two cases for `support::SH` that pass.
const CASES: &str = "-- tests/a.sh --\ntrue\n-- tests/b.sh --\ntrue\n";

/// Stages that each add their name to the file `ran`. More keys can follow a name, after a colon.
fn stages(list: &[&str]) -> String {
    let stage = |entry: &&str| {
        let (name, keys) = entry.split_once(':').unwrap_or((entry, ""));
        format!("[stage.{name}]\nshell = 'echo {name} >> ran'\n{keys}\n")
    };
    list.iter().map(stage).collect()
}

/// The stages that ran since the last call, in order.
fn ran(project: &support::Project) -> String {
    if !project.exists("ran") {
        return String::new();
    }
    let names = project.read("ran");
    project.remove("ran");
    names.split_whitespace().collect::<Vec<_>>().join(" ")
}
