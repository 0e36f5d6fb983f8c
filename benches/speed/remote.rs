//! What `--remote` adds, on one local buildbox-casd.

#[path = "../../tests/remote/casd.rs"]
mod casd;

use crate::measure::Target::AtMost;
use crate::measure::{Tree, compare, medians, show};

pub fn run() {
    let dir = tempfile::tempdir().unwrap();
    let server = casd::Casd::start(dir.path(), dir.path());
    // Here and there, without a cache on either side.
    let both = |tree: &Tree, arguments: &str| {
        let (local, remote) = (format!("--no-cache {arguments}"), format!(" --remote {}", server.url));
        medians(3, [&|| tree.time(&local), &|| tree.time(&(local.clone() + &remote))])
    };
    let [here, there] = both(&cases(20, "sh", "dash {source}", "echo N"), "-j 1 --remote-pack 1");
    show("added for each action", (there - here) / 20.0);
    let [here, there] = both(&cases(2000, "sh", "dash {source}", "echo N"), "-j 1");
    show("added for each 1,000 tiny jobs, with their actions", (there - here) / 2.0);
    let program = "#include <stdio.h>\nint main(void) { puts(\"N\"); }";
    let [here, there] = both(&cases(200, "c", "gcc -O2 {source} -o prog', './prog", program), "");
    show("200 small C programs, here", here);
    compare("remote / here", there / here, AtMost(1.3));
}

/// Each prints its number, `N`.
fn cases(count: usize, extension: &str, steps: &str, program: &str) -> Tree {
    let tree =
        Tree::new(&format!("[engine.it]\nsteps = ['{steps}']\n[suite.all]\nfiles = 'tests/*.{extension}'"));
    for number in 0..count {
        tree.write(&format!("tests/{number}.{extension}"), program.replace('N', &number.to_string()));
        tree.write(&format!("tests/{number}.stdout"), format!("{number}\n"));
    }
    tree
}
