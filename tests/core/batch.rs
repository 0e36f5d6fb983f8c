//! One process for many cases.

use crate::support::Project;

/// Answers each line with itself, unless the line tells it otherwise.
const SERVER: &str = r#"
-- server --
#!/bin/sh
count=0
while read -r line; do
  count=$((count + 1))
  case $line in
    crash*) kill -SEGV $$ ;;
    hang*) sleep 30 ;;
    quit*) exit 0 ;;
    twice*) echo "$line;$line;" | tr -d '\n'; continue ;;
    warn*) echo "warning" >&2 ;;
    moody*) [ $count = 1 ] || line=grumpy ;;
    count*) line=$count ;;
  esac
  printf '%s;' "$line"
done
"#;

fn project(lines: &[&str]) -> Project {
    let config = r#"
        [engine.it]
        run = "{root}/server"
        stdin = "{source}"
        batch = { input_end = "\n", output_end = ";" }
        timeout = 3
        [suite.main]
        files = "tests/*.my"
        forbid = "warning""#;
    let project = Project::new(config, SERVER);
    for (number, line) in lines.iter().enumerate() {
        project.write(&format!("tests/{number}.my"), line);
        project.write(&format!("tests/{number}.stdout"), line);
    }
    project
}

#[test]
fn one_process_serves_all_and_is_cached_whole() {
    let project = project(&["a", "b", "count"]);
    project.write("tests/2.stdout", "3");
    project.run("").exits(0).ran("0 1 2");
    project.run("").exits(0).ran("");
    project.write("tests/0.my", "c");
    project.write("tests/0.stdout", "c");
    project.run("").exits(0).ran("0 1 2");
}

#[test]
fn the_open_case_is_blamed_and_the_rest_resume() {
    for (line, verdict) in [("crash", "crash"), ("hang", "timeout"), ("quit", "error"), ("warn", "fail")] {
        project(&["a", line, "b", "c"]).run("").has(&format!("0=pass 1={verdict} 2=pass 3=pass"));
    }
}

#[test]
fn surplus_answers_pass_no_other_case() {
    let project = project(&["twice", "x"]);
    project.write("tests/1.stdout", "twice");
    project.run("").has("0=error 1=fail");
}

#[test]
fn a_failure_that_passes_alone_is_flaky() {
    project(&["a", "moody"]).run("").exits(1).has("0=pass 1=flaky");
}

#[test]
fn an_input_that_holds_the_delimiter_is_an_error() {
    project(&["a", "b\nc"]).run("").exits(2).has("0=pass 1=error");
}

#[test]
fn the_counted_protocol_carries_status_and_stderr() {
    let config = "[engine.it]\nrun = '{root}/server'\nstdin = '{source}'\nbatch = true\n[suite.main]\nfiles = 'tests/*.my'\n";
    let files = "
-- server --
#!/bin/bash
while read -r length; do
  read -r -N $length text
  case $text in bad*) printf '2 0 3\\nno\\n' ;; junk*) echo junk ;; *) printf '0 %d 0\\n%s' $length \"$text\" ;; esac
done
-- tests/a.my --
two
lines
-- tests/a.stdout --
two
lines
-- tests/b.my --
bad
-- tests/b.exit --
2
-- tests/b.stderr --
no
-- tests/c.my --
junk
";
    Project::new(config, files).run("").exits(2).has("a=pass b=pass c=error").says("STATUS STDOUT_LENGTH");
}
