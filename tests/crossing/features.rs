//! One test for each feature.

use std::process::Command;

use serde_json::Value;

use crate::mock::Mock;
use crate::support::{Run, command_in};
use crate::{Trial, with_each_reader};

const AS_WRITTEN: [&str; 2] = ["pass", "fail"];

/// `options` say where the jobs run.
fn check_bless(trial: &Trial, options: &str) {
    let Trial { sample, project } = trial;
    let mut tree = trial.tree();
    let bless = project.run(&format!("bless {options}"));
    if let Some(why) = sample.bless_refusal {
        bless.exits(1).says(&format!("not blessed {}", sample.bad)).says(why);
    } else {
        bless.exits(0).says("1 file changed");
        tree.values_mut().for_each(|content| *content = content.replace("999", "202"));
        trial.expect(project.run(options).exits(0), ["pass", "pass"]);
    }
    assert_eq!(trial.tree(), tree);
}

#[test]
fn bless_changes_the_wrong_value_alone_or_says_why_not() {
    with_each_reader(|trial| check_bless(trial, ""));
}

#[test]
fn bless_does_the_same_through_a_server() {
    let mock = Mock::start();
    with_each_reader(|trial| check_bless(trial, &mock.options()));
}

fn check_cache(trial: &Trial, options: &str) {
    let run = |verdicts| {
        let run = trial.project.run(options);
        trial.expect(run.exits(1), verdicts);
        trial.pair(&run, "cached")
    };
    assert_eq!(run(AS_WRITTEN), ["false", "false"]);
    // Reads are traced only there.
    if cfg!(target_os = "linux") {
        assert_eq!(run(AS_WRITTEN), ["true", "false"]);
    }
    for (old, new) in [("100 + 1", "100 + 3"), ("101", "104")] {
        trial.replace(old, new);
        assert_eq!(run(["fail", "fail"]), ["false", "false"]);
        trial.replace(new, old);
    }
    trial.break_engines();
    run(["fail", "fail"]);
}

#[test]
fn the_cache_serves_a_pass_and_sees_an_edit_to_the_program_the_expectation_or_the_engine() {
    with_each_reader(|trial| check_cache(trial, ""));
}

#[test]
fn a_servers_cache_does_the_same() {
    with_each_reader(|trial| {
        let mock = Mock::start();
        check_cache(trial, &mock.options());
    });
}

#[test]
fn a_server_gives_the_same_verdicts_for_the_same_reasons() {
    let mock = Mock::start();
    with_each_reader(|trial| {
        let (here, there) = (trial.project.run("--no-cache"), mock.run(&trial.project, "--no-cache"));
        trial.expect(there.exits(1).never_says("not shipped"), AS_WRITTEN);
        assert_eq!(trial.pair(&there, "reason"), trial.pair(&here, "reason"));
    });
}

#[test]
fn shards_are_disjoint_and_merge_into_the_whole_run() {
    with_each_reader(|trial| {
        for index in 1..=2 {
            let shard = trial.project.run(&format!("--shard {index}/2"));
            assert_eq!(shard.jobs().len(), 1, "{}", shard.output);
            trial.project.write(&format!("../{index}.json"), shard.report.to_string());
        }
        trial.expect(trial.project.run("merge ../1.json ../2.json").exits(1), AS_WRITTEN);
        trial.project.run("merge ../1.json").exits(2).says("shard 2/2 is missing");
    });
}

#[test]
fn a_ratchet_excuses_the_failure_and_holds_on_to_the_pass() {
    with_each_reader(|trial| {
        let project = &trial.project;
        trial.replace("[suite.main]\n", "[suite.main]\nratchet = 'passing'\n");
        project.run("ratchet").exits(0);
        let run = project.run("");
        trial.expect(run.exits(0), AS_WRITTEN);
        assert_eq!(trial.pair(&run, "counts"), ["true", "false"]);
        trial.replace("999", "202");
        project.run("ratchet").exits(0);
        trial.replace("101", "104");
        assert_eq!(trial.pair(project.run("").exits(1), "counts"), ["true", "true"]);
        project.run("ratchet").exits(1).says("regression").says(trial.sample.good);
    });
}

#[test]
fn every_report_names_the_case_and_shows_what_was_wrong() {
    with_each_reader(|trial| {
        let Trial { sample, project } = trial;
        let reports = ["json", "junit", "tap", "html", "events"].map(|it| format!("--report {it}=../{it}"));
        let summary = project.dir.path().join("summary");
        let env = [("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", summary.to_str().unwrap())];
        let run = project.run_with(&reports.join(" "), &env);
        let (file, _) = trial.tree().into_iter().find(|(_, content)| content.contains("999")).unwrap();
        // What a command prints has no file but the config.
        let file = if sample.config[0].contains("table.run") { "crosscheck.toml" } else { &file };
        run.exits(1).says(sample.bad).says(&format!("::error file={file},line="));

        let (xml, json) = (sample.bad.replace('"', "&quot;"), Value::from(sample.bad).to_string());
        for (report, name) in [
            ("json", format!(r#""case":{json}"#)),
            ("events", format!(r#""case":{json}"#)),
            ("html", json),
            ("junit", format!(r#"name="{xml}""#)),
            ("summary", format!("<code>{xml} [")),
            ("tap", format!("- main: {} [", sample.bad.replace('#', r"\#"))),
        ] {
            let content = project.read(&format!("../{report}"));
            for part in [&name, "999", "202"] {
                assert!(content.contains(part), "no {part} in the {report} report:\n{content}");
            }
        }
        assert!(project.read("../junit").contains(r#"tests="2" failures="1" errors="0""#));
        assert_eq!(project.read("../tap").matches("\nnot ok ").count(), 1);
    });
}

#[test]
fn the_failure_runs_again_alone_by_failed_and_by_the_printed_command() {
    with_each_reader(|trial| {
        let project = &trial.project;
        let first = project.run("");
        trial.expect_only_the_bad_case(&project.run("--failed"));
        let rerun = first.output.lines().find_map(|line| line.trim().strip_prefix("rerun ")).unwrap();
        let words = shlex::split(rerun).unwrap();
        let arguments = shlex::try_join(words[1..].iter().map(String::as_str)).unwrap();
        trial.expect_only_the_bad_case(&project.run(&arguments));
        std::fs::create_dir(project.root.join("below")).unwrap();
        Run::of(&mut command_in(&project.root.join("below"), &arguments)).exits(1).says("0 passed, 1 failed");
    });
}

#[test]
#[cfg(target_os = "linux")]
fn why_tells_a_cached_job_from_one_that_will_run() {
    with_each_reader(|trial| {
        let why = || trial.project.run(&format!("why {}", shlex::try_quote(trial.sample.good).unwrap()));
        why().exits(0).says("will run").never_says(trial.sample.bad);
        trial.project.run("").exits(1);
        why().exits(0).says("is cached");
        trial.replace("100 + 1", "100 + 3");
        why().exits(0).says("will run");
    });
}

#[test]
fn reduce_shrinks_a_crash_and_leaves_the_tree_alone_or_says_why_not() {
    with_each_reader(|trial| {
        let Trial { sample, project } = trial;
        let reduce = || project.run(&format!("reduce {} -o ../small", shlex::try_quote(sample.bad).unwrap()));
        if let Some(why) = sample.reduce_refusal {
            reduce().exits(2).says(why);
            return;
        }
        reduce().exits(2).says("only a stored expectation defines this failure");
        trial.replace("666", "expr");
        let tree = trial.tree();
        reduce().exits(0);
        assert_eq!(project.read("../small").trim(), "expr");
        assert_eq!(trial.tree(), tree);
    });
}

#[test]
fn fuzz_reaches_the_engine_or_says_why_not() {
    with_each_reader(|trial| {
        let Trial { sample, project } = trial;
        let fuzzer = "[fuzz.it]\ntokens = ['666']\nlength = 1\nseed = 1\ncount = 2\n";
        project.write("crosscheck.toml", project.read("crosscheck.toml") + fuzzer);
        match sample.fuzz_refusal {
            Some(why) => project.run("fuzz").exits(2).says(why),
            None => project.run("fuzz").exits(1).says("CRASH").says("1 finding in 2 inputs"),
        };
        project.run("list").exits(0);
    });
}

#[test]
fn bisect_finds_the_commit_that_broke_the_engine() {
    with_each_reader(|trial| {
        let git = |arguments: &str| {
            let mut git = Command::new("git");
            git.args("-c user.name=crosscheck -c user.email=crosscheck@example.com".split(' '));
            git.env("GIT_CONFIG_GLOBAL", trial.project.dir.path().join("none"))
                .env_remove("GIT_DIR")
                .env_remove("GIT_INDEX_FILE");
            Run::of(git.args(arguments.split(' ')).current_dir(&trial.project.root)).exits(0);
        };
        ["init", "add lang repl", "commit -m works"].into_iter().for_each(git);
        trial.break_engines();
        git("commit -am breaks");
        let bisect = trial.project.run(&format!("bisect {}", shlex::try_quote(trial.sample.good).unwrap()));
        bisect.exits(0).says("the first bad commit is").says("\nbreaks\n");
    });
}
