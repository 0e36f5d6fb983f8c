//! Runs `tests/*.sh` with dash under lang_tester. Lines that start with `#:` are its directives.

use std::process::Command;

fn main() {
    lang_tester::LangTester::new()
        .test_dir("tests")
        .test_path_filter(|path| path.extension().is_some_and(|extension| extension == "sh"))
        .test_extract(|path| {
            let source = std::fs::read_to_string(path).unwrap();
            source.lines().filter_map(|line| line.strip_prefix("#:")).collect::<Vec<_>>().join("\n")
        })
        .test_cmds(|path| {
            let mut dash = Command::new("/bin/dash");
            dash.arg(path);
            vec![("Run", dash)]
        })
        .run();
}
