//! Spec files: batches on commonmark.js, and the time to load a large one.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::Target::{AtLeast, AtMost};
use crate::measure::{Tree, compare, medians, show, time};

const FENCE: &str = "````````````````````````````````";

/// As many as the CommonMark spec has.
const EXAMPLES: usize = 655;

/// Renders each input that ends in the argument, or with none, the whole of stdin.
const RENDERER: &str = r#"
const { Parser, HtmlRenderer } = require("commonmark");
const fs = require("fs");
const [input, end] = [fs.readFileSync(0, "utf8"), process.argv[2] ? "\0" : ""];
const pages = end ? input.split(end).slice(0, -1) : [input];
process.stdout.write(pages.map((page) => new HtmlRenderer().render(new Parser().parse(page)) + end).join(""));
"#;

const CONFIG: &str = r#"
[engine.each]
run = "node {root}/render.js"
stdin = "{source}"
env.NODE_PATH = "MODULES"

[engine.batched]
extends = "each"
run = "node {root}/render.js batch"
batch = { input_end = "\u0000", output_end = "\u0000" }

[suite.spec]
spec = "spec.txt"
"#;

fn example(number: usize) -> String {
    let (input, output) = match number % 4 {
        0 => (format!("# Title *{number}*\n"), format!("<h1>Title <em>{number}</em></h1>\n")),
        1 => (
            format!("- `{number}`\n- b\n"),
            format!("<ul>\n<li><code>{number}</code></li>\n<li>b</li>\n</ul>\n"),
        ),
        2 => (format!("→code→{number}\n"), format!("<pre><code>code→{number}\n</code></pre>\n")),
        _ => (format!("[a]\n\n[a]: /{number}\n"), format!("<p><a href=\"/{number}\">a</a></p>\n")),
    };
    format!("## Section {}\n\nProse.\n\n{FENCE} example\n{input}.\n{output}{FENCE}\n\n", number / 50)
}

fn commonmark_js() -> PathBuf {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
    if !home.join("node_modules/commonmark").exists() {
        time(Command::new("npm").args(["install", "commonmark@0.31.2", "--prefix"]).arg(&home));
    }
    home.join("node_modules")
}

/// `COMMONMARK_SPEC` names a spec to use in place of generated examples.
pub fn batch() {
    let tree = Tree::new(&CONFIG.replace("MODULES", commonmark_js().to_str().unwrap()));
    tree.write("render.js", RENDERER);
    let generated = || (0..EXAMPLES).map(example).collect::<String>().into_bytes();
    let spec =
        std::env::var_os("COMMONMARK_SPEC").map_or_else(generated, |path| std::fs::read(path).unwrap());
    tree.write("spec.txt", spec);
    // Every timed run has to pass, so examples that this version gets wrong take its answer.
    tree.time("bless -e batched --no-cache");
    let [batched] = medians(9, [&|| tree.time("-e batched --no-cache")]);
    let each = tree.time("-e each --no-cache");
    show("commonmark.js, a process for each example", each);
    show("commonmark.js, batched", batched);
    compare("a process for each / batched", each / batched, AtLeast(50.0));
}

pub fn load() {
    let [small, large] = [5, 50].map(|megabytes| {
        let tree =
            Tree::new("[engine.cat]\nrun = 'cat'\nstdin = '{source}'\n[suite.spec]\nspec = 'spec.txt'\n");
        let mut spec = String::new();
        for number in 0.. {
            spec += &example(number);
            if spec.len() >= megabytes * 1_000_000 {
                break;
            }
        }
        tree.write("spec.txt", spec);
        tree
    });
    let [few, many] = medians(5, [&|| small.time("list"), &|| large.time("list")]);
    show("list a spec of 5 MB", few);
    show("list a spec of 50 MB", many);
    compare("50 MB / 5 MB", many / few, AtMost(15.0));
}
