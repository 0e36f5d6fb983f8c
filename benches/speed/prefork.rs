//! What prefork gains on engines that it was not made for.

use crate::measure::{Tree, medians, show};

/// The command, and a program in which `N` is printed.
const ENGINES: [(&str, usize, &str); 5] = [
    ("lua5.4 {source}", 500, "print(N)\n"),
    ("perl {source}", 500, "print N, qq{\\n};\n"),
    ("gawk -f {source}", 500, "BEGIN { print N }\n"),
    ("csi -s {source}", 200, "(print N)\n"),
    ("lli-19 {source}", 50, LLVM),
];

const LLVM: &str = r#"@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
define i32 @main() {
  call i32 (ptr, ...) @printf(ptr @format, i32 N)
  ret i32 0
}
"#;

pub fn run() {
    for (command, cases, program) in ENGINES {
        let engines = format!(
            "[engine.plain]\nrun = '{command}'\n[engine.forked]\nextends = 'plain'\nprefork = true\n"
        );
        let tree = Tree::new(&format!("{engines}[suite.all]\nfiles = 'tests/*.in'\n"));
        for number in 0..cases {
            let program =
                program.replace("print N", &format!("print {number}")).replace("N)", &format!("{number})"));
            tree.write(&format!("tests/{number}.in"), program);
            tree.write(&format!("tests/{number}.stdout"), format!("{number}\n"));
        }
        let [plain, forked] =
            medians(3, [&|| tree.time("--no-cache -e plain"), &|| tree.time("--no-cache -e forked")]);
        let name = command.split(' ').next().unwrap();
        show(
            &format!("{name}, {cases} cases: {:.2}x as fast as {:.0} ms", plain / forked, plain * 1000.0),
            forked,
        );
    }
}
