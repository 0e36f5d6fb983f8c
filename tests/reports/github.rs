//! Annotations and the step summary.

use crate::support::{Project, Run, SH};
use crate::{green, mixed, ratcheted, unruly};

fn on_actions(project: &Project) -> Run {
    let workspace = project.dir.path().to_str().unwrap();
    let env =
        [("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", "summary"), ("GITHUB_WORKSPACE", workspace)];
    project.run_with("", &env)
}

/// The lines that the runner would obey.
fn commands(run: &Run) -> Vec<&str> {
    let (mut commands, mut resume) = (Vec::new(), None::<String>);
    for line in run.output.lines().map(str::trim_start) {
        if resume.is_some() {
            resume.take_if(|resume| line == resume);
        } else if let Some(token) = line.strip_prefix("::stop-commands::") {
            resume = Some(format!("::{token}::"));
        } else if line.starts_with("::") || line.contains("##[") {
            commands.push(line);
        }
    }
    assert_eq!(resume, None, "commands stay off");
    commands
}

#[test]
fn a_failure_is_annotated_where_its_expectation_is() {
    let project = mixed();
    project.write("summary", "an earlier command\n");
    let run = on_actions(&project);
    let [crash, fail] = commands(run.exits(1))[..] else { panic!("{}", run.output) };
    assert!(
        crash.starts_with("::error file=project/tests/crash.sh,line=1,title=crash%3A tests/crash.sh [sh]::"),
        "{crash}"
    );
    assert!(fail.starts_with("::error file=project/tests/fail.stdout,line="), "{fail}");
    assert!(fail.contains("- the expected line%0A  + the actual line"), "{fail}");
    let summary = project.read("summary");
    assert!(summary.starts_with("an earlier command\n\n### crosscheck: failed\n"), "{summary}");
    assert!(
        summary.contains("2 passed, 2 failed, 1 skipped") && summary.contains("+ the actual line"),
        "{summary}"
    );
}

#[test]
fn a_green_run_has_a_summary_alone() {
    for project in [green(), ratcheted()] {
        assert_eq!(commands(on_actions(&project).exits(0)), [""; 0]);
        assert!(project.read("summary").contains("crosscheck: green"));
    }
}

#[test]
fn a_run_that_cannot_start_is_annotated() {
    let project = Project::new("[suit.a]", "");
    let run = on_actions(&project);
    assert!(matches!(commands(run.exits(2))[..], [only] if only.contains("unknown key")), "{}", run.output);
    assert!(project.read("summary").contains("unknown key"));
}

#[test]
fn nothing_is_annotated_elsewhere() {
    unruly().run("").exits(1).never_says("::error file").never_says("stop-commands");
}

#[test]
fn output_is_never_a_command() {
    let project = unruly();
    project.write("tests/z.sh", "echo '  ::add-mask::e' >&2; exit 1");
    let run = on_actions(&project);
    let [first, second] = commands(run.exits(1).says("::add-mask::e"))[..] else { panic!("{}", run.output) };
    assert!(
        first.starts_with("::error file=project/tests/<b>a%2Cb%3A%0A#todo.sh,") && first.contains("100%250A"),
        "{first}"
    );
    assert!(second.starts_with("::error file=project/tests/z.sh,"), "{second}");
    let summary = project.read("summary");
    assert!(!summary.contains("<img") && !summary.contains("<b>"), "{summary}");
    assert!(summary.lines().all(|line| line.is_empty() || line.starts_with(['<', '#'])), "{summary}");
}

#[test]
fn many_failures_stay_within_the_limits() {
    let project = Project::new(SH, "");
    (0..40).for_each(|number| project.write(&format!("tests/{number}.sh"), format!("echo {number}")));
    (0..20).for_each(|number| project.write(&format!("tests/0-alike{number}.sh"), "echo alike"));
    let run = on_actions(&project);
    let commands = commands(run.exits(1));
    assert_eq!((commands.len(), commands[0].ends_with("and 9 more")), (10, true), "{commands:?}");
    assert!(project.read("summary").ends_with("The log has 11 more failures.\n"));

    project.write("summary", vec![b'x'; (1 << 20) - 10]);
    on_actions(&project).exits(1).says("GitHub's limit");
    assert_eq!(project.read("summary").len(), (1 << 20) - 10);
}
