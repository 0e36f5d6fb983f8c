//! LLVM's own tests beside lit, and the matcher beside LLVM's FileCheck. Both need llvm-19.

use std::path::Path;

use crate::measure::{Target, Tree, WORKERS, compare, medians, show, time};
use crate::peers;

const TOOLS: &str = "/usr/lib/llvm-19/bin";
const FOLDERS: [&str; 3] = ["SROA", "EarlyCSE", "Mem2Reg"];

/// `LLVM_TESTS` names the `llvm/test` directory of LLVM 19's source.
pub fn suite() {
    let Some(source) = std::env::var_os("LLVM_TESTS") else {
        return println!("  NOT RUN: set LLVM_TESTS to the llvm/test directory of LLVM 19's source");
    };
    let tree = Tree::new(&format!(
        "[engine.plain]\nenv.PATH = '{TOOLS}:$PATH'\n[engine.forked]\nextends = 'plain'\nprefork = true\n\
         [suite.llvm]\nlit = 'test/**/*.ll'\nengines = ['plain', 'forked']\n"
    ));
    tree.write(
        "test/lit.cfg",
        format!(
            "import lit.formats\nconfig.name = 'llvm'\nconfig.test_format = lit.formats.ShTest()\n\
             config.suffixes = ['.ll']\nconfig.test_exec_root = '{}/build'\n\
             config.environment['PATH'] = '{TOOLS}:' + config.environment['PATH']\n",
            tree.root.display()
        ),
    );
    let count = copy_tests(&Path::new(&source).join("Transforms"), &tree);
    let lit = peers::python("lit");
    let [lit, plain, forked, cached] = medians(
        5,
        [
            &|| time(&mut tree.command(&lit, &format!("-j{WORKERS} test"))),
            &|| tree.time("--no-cache -e plain"),
            &|| tree.time("--no-cache -e forked"),
            &|| tree.time("-e forked"),
        ],
    );
    show(&format!("lit, {count} tests"), lit);
    show("crosscheck --no-cache", plain);
    show("crosscheck --no-cache, prefork", forked);
    show("crosscheck, nothing changed", cached);
    compare("times as fast as lit, with prefork", lit / forked, Target::AtLeast(4.0));
}

/// Leaves out the one target that Debian does not build.
fn copy_tests(transforms: &Path, tree: &Tree) -> usize {
    let mut count = 0;
    for entry in FOLDERS.iter().flat_map(|folder| ignore::Walk::new(transforms.join(folder))) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(transforms).unwrap().to_string_lossy();
        if name.ends_with(".ll") && !name.contains("DirectX") {
            tree.write(&format!("test/{name}"), std::fs::read(&path).unwrap());
            count += 1;
        }
    }
    count
}

pub fn matcher() {
    let tree = Tree::new("");
    let (line, last) = ("  %v1 = add nsw i32 %a, 17\n", "  %last = mul i32 %a, %b\n  ret i32 %last\n");
    tree.write("small", last);
    tree.write("large", line.repeat(100_000_000 / line.len()) + last);
    tree.write("literal", "CHECK: ret i32 %last\n");
    tree.write(
        "regexes",
        "CHECK: [[V:%[a-z]+]] = mul\nCHECK-NOT: {{load|store}}\nCHECK: ret {{i[0-9]+}} [[V]]\n",
    );
    for (checks, input, rounds) in
        [("regexes", "small", 101), ("regexes", "large", 3), ("literal", "large", 3)]
    {
        let arguments = format!("{checks} --input-file {input}");
        let theirs = || time(&mut tree.command(format!("{TOOLS}/FileCheck"), &arguments));
        let [theirs, ours] = medians(rounds, [&theirs, &|| tree.time(&format!("filecheck {arguments}"))]);
        show(&format!("FileCheck-19, {checks} on {input} input"), theirs);
        show("crosscheck filecheck", ours);
        compare("times as fast", theirs / ours, Target::AtLeast(1.0));
    }
}
