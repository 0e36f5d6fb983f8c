//! What the cache costs on a first run, and what it saves after an edit.

use std::cell::Cell;

use crate::measure::Target::{AtLeast, AtMost};
use crate::measure::{Tree, compare, medians, show, time};

pub fn compile() {
    let tree = Tree::new(
        "[engine.gcc]\nsteps = ['gcc -O2 {source} -o prog', './prog']\n[suite.c]\nfiles = 'tests/*.c'\n",
    );
    for number in 0..100 {
        let includes = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
        let body = format!(
            "int sum = 0; for (int i = 0; i <= {number}; i++) sum += abs(i); printf(\"%d\\n\", sum);"
        );
        tree.write(&format!("tests/{number}.c"), format!("{includes}int main(void) {{ {body} }}\n"));
        tree.write(&format!("tests/{number}.stdout"), format!("{}\n", number * (number + 1) / 2));
    }
    let [plain, fill, warm] =
        medians(3, [&|| tree.time("--no-cache"), &|| tree.time_cold(""), &|| tree.time("")]);
    show("100 small C programs, --no-cache", plain);
    show("filling the cache", fill);
    show("unchanged", warm);
    compare("filling the cache / --no-cache", fill / plain, AtMost(1.2));
}

/// CHICKEN emits C. A rebuild is a copy of it with other bytes at the end.
pub fn cutoff() {
    [1, 10].into_iter().for_each(cutoff_with);
}

fn cutoff_with(functions: usize) {
    let tree = Tree::new(
        "[engine.chicken]
         steps = ['{root}/chicken {source} -output-file prog.c', 'csc prog.c -o prog', './prog']
         [suite.scheme]
         files = 'tests/*.scm'",
    );
    for number in 0..30 {
        let define = |index| {
            format!("(define (f{index} n) (if (= n 0) 0 (+ n (f{} (- n 1)))))\n", (index + 1) % functions)
        };
        let program = format!("{}(print (f0 {number}))\n", (0..functions).map(define).collect::<String>());
        tree.write(&format!("tests/{number}.scm"), program);
        tree.write(&format!("tests/{number}.stdout"), format!("{}\n", number * (number + 1) / 2));
    }
    let builds = Cell::new(0);
    let rebuild = || {
        builds.set(builds.get() + 1);
        std::fs::copy("/usr/bin/chicken", tree.root.join("chicken")).unwrap();
        let original = std::fs::read(tree.root.join("chicken")).unwrap();
        tree.write("chicken", [original, vec![0; builds.get()]].concat());
    };
    rebuild();
    tree.time("");
    let after_rebuild = || {
        rebuild();
        tree.time("")
    };
    let emit = "ls tests/*.scm | xargs -P 2 -I {} ./chicken {} -output-file /dev/null";
    let emit_alone = || time(tree.command("sh", "-c").arg(emit));
    let [full, rebuilt, floor] = medians(3, [&|| tree.time("--no-cache"), &after_rebuild, &emit_alone]);
    show(&format!("30 programs of {} lines: emit, cc and run", functions + 1), full);
    show("after a rebuild that emits the same C", rebuilt);
    show("emitting alone, with no harness", floor);
    compare("full / rebuilt", full / rebuilt, AtLeast(5.0));
}

pub fn library() {
    let tree =
        Tree::new("[engine.dash]\nrun = 'dash {source}'\n[suite.sh]\nfiles = 'tests/*.sh'\ncwd = 'root'\n");
    (0..50).for_each(|library| tree.write(&format!("lib/{library}"), "say() { echo $1; }\n"));
    for number in 0..1000 {
        tree.write(&format!("tests/{number}.sh"), format!(". lib/{}; say {number}\n", number % 50));
        tree.write(&format!("tests/{number}.stdout"), format!("{number}\n"));
    }
    tree.time("");
    tree.write("lib/7", "say() { echo \"$1\"; }\n");
    let (ran, all) = tree.count_runs();
    assert!(ran >= 20, "a job that reads the edited file did not run");
    compare(&format!("jobs that ran, of {all}; 20 read the edited file"), ran as f64, AtMost(20.0));
}
