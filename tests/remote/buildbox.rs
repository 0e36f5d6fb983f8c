//! What needs a real server, with a real sandbox.

use crate::casd::Casd;
use crate::support::{Project, SH};
use crate::verdicts::{EVERY_VERDICT, REPL, SESSIONS, SIDECARS, VERDICTS};

const MORE_SUITES: &str = r#"
[engine.large]
run = "{root}/large {source}"
[suite.large]
files = "large.in"
engines = "large"

[suite.sessions]
transcripts = "*.t"
engines = "repl"

# It answers differently in company than alone.
[engine.moody]
shell = 'n=0; while read -r _; do printf "$n;"; n=1; done'
stdin = "{source}"
batch = { input_end = "\n", output_end = ";" }
[suite.moody]
files = "*.line"
engines = "moody"
defaults.stdout = "0"
"#;

#[test]
#[ignore = "needs buildbox-casd and bubblewrap"]
fn every_verdict_a_terminal_and_a_large_tool_are_as_they_are_here() {
    let project = Project::new(&format!("{SH}engines = 'sh'\n{SIDECARS}{REPL}{MORE_SUITES}"), EVERY_VERDICT);
    project.add("-- large.in --\n-- large.stdout --\n1\n-- first.line --\n-- second.line --\n");
    project.add(SESSIONS);
    let source = "#include <stdio.h>\nchar data[20 << 20] = {1};\nint main() { printf(\"%d\\n\", data[0]); }";
    project.compile("large", "", source);
    let verdicts = VERDICTS.replace('=', ":sh=")
        + " large:large=pass talks:repl=pass errs:repl=fail first:moody=pass second:moody=flaky";
    let casd = Casd::start(project.dir.path(), &project.root.join("tests"));
    project.run("").has(&verdicts);
    project.run(&format!("--remote {}", casd.url)).has(&verdicts);
    let repeat = project.run(&format!("--remote {}", casd.url));
    repeat.has(&verdicts).says("uploaded 0 blobs");
    assert!(repeat.jobs().iter().any(|job| job["cached"] == true));
    let is_red = |job: &&serde_json::Value| !["pass", "xfail"].contains(&job["verdict"].as_str().unwrap());
    assert!(repeat.jobs().iter().filter(is_red).all(|job| job["cached"] == false));
}

#[test]
#[ignore = "needs buildbox-casd and bubblewrap"]
fn a_program_that_only_the_workers_have_is_used_and_watched() {
    let project = Project::new(&SH.replace("sh {source}", "/opt/only-there {source}"), "-- tests/a.sh --\n");
    project.write("../opt/only-there", "#!/bin/sh\n. /opt/library\n");
    project.write("../opt/library", "");
    let casd = Casd::start(project.dir.path(), &project.dir.path().join("opt"));
    let run = || project.run(&format!("--remote {}", casd.url));
    run().exits(0).ran("a");
    run().exits(0).ran("");
    project.write("../opt/library", "echo broken\n");
    run().has("a=fail");
}
