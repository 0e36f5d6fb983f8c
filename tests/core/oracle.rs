//! Engines judged against each other.

use crate::support::{Project, SLEEPERS_TIME_OUT};

fn project(settings: &str, files: &str) -> Project {
    let engines = ["new", "ref", "third"]
        .map(|name| format!("[engine.{name}]\nrun = 'sh {{source}} {name}'\n"))
        .concat();
    Project::new(&format!("{engines}[suite.main]\nfiles = 'tests/*.sh'\n{settings}\n"), files)
}

const ORACLE: &str = "oracle = 'ref'\nengines = ['new']";

#[test]
fn the_oracle_supplies_what_a_case_does_not_state() {
    let files = "
-- tests/same.sh --
echo a; echo b >&2; exit 3
-- tests/out.sh --
echo $1
-- tests/err.sh --
echo $1 >&2
-- tests/status.sh --
[ $1 = new ]
-- tests/stated.sh --
echo $1
-- tests/stated.new.stdout --
new
";
    let run = project(ORACLE, files).run("-e new");
    run.exits(1).says("differs from ref's");
    run.has("same:ref=pass same:new=pass out:ref=pass out:new=fail err:ref=pass err:new=fail status:ref=pass status:new=fail stated:ref=pass stated:new=pass");
}

#[test]
fn nothing_passes_if_the_oracle_breaks_down() {
    for (program, verdict) in
        [("kill -SEGV $$", "crash"), ("sleep 30", "timeout"), ("no-such-program", "error")]
    {
        let project = project(
            &format!("{ORACLE}\n{SLEEPERS_TIME_OUT}"),
            &format!("-- tests/a.sh --\n{program}\n-- tests/a.xfail --\n"),
        );
        project.run("").exits(2).has(&format!("a:ref={verdict} a:new=error"));
    }
}

#[test]
fn an_oracle_that_stops_early_is_an_error_unless_only_acceptance_counts() {
    let config = "
        [engine.ref]
        steps = ['grep -q good {source}', 'echo ref']
        [engine.new]
        run = 'grep -v bad {source}'
        [suite.main]
        files = 'tests/*.my'
        oracle = 'ref'\n";
    let files = "-- tests/good.my --\ngood\n-- tests/bad.my --\nbad\n-- tests/odd.my --\nodd\n";
    Project::new(config, files).run("bad").exits(2).has("bad:ref=error bad:new=error");
    let run = Project::new(&format!("{config}agree = 'accepts'"), files).run("");
    run.exits(1)
        .has("good:ref=pass good:new=pass bad:ref=pass bad:new=pass odd:ref=pass odd:new=fail")
        .says("accepts what ref rejects");
}

#[test]
fn without_its_oracle_a_case_stands_on_what_it_states() {
    let rule = "rule = [{ when = 'engine == ref && stem != c', skip = 'oracle-unavailable' }]";
    let files = "-- tests/a.sh --\necho a\n-- tests/a.stdout --\nb\n-- tests/b.sh --\n-- tests/c.sh --\n";
    project(&format!("{ORACLE}\n{rule}"), files)
        .run("")
        .has("a:ref=skip a:new=fail b:ref=skip b:new=skip c:ref=pass c:new=pass");
}

#[test]
fn without_an_oracle_the_majority_decides() {
    let files = "-- tests/all.sh --\necho x; exit 2\n-- tests/odd.sh --\n[ $1 = new ] && echo x\n-- tests/none.sh --\necho $1\n";
    let run = project("agree = true", files).run("-e new");
    run.exits(1).has("all:new=pass all:ref=pass all:third=pass odd:new=fail odd:ref=pass odd:third=pass none:new=fail none:ref=fail none:third=fail");
    project("agree = true\nengines = ['new']", files).run("").exits(2).says("nothing to compare with");
}

#[test]
fn a_known_difference_is_held_against_the_engine_that_differs() {
    let files = "-- tests/a.sh --\n[ $1 = new ] && echo x\n-- tests/a.xfail --\n";
    project(ORACLE, files).run("").exits(0).has("a:ref=pass a:new=xfail");
    project("agree = true", files).run("").exits(0).has("a:ref=pass a:new=xfail a:third=pass");
    project("agree = true", &files.replace("= new", "= old"))
        .run("")
        .has("a:ref=xpass a:new=xpass a:third=xpass");
    let own_mark = files.replace("a.xfail", "a.new.xfail");
    project("agree = true\nengines = ['new', 'ref']", &own_mark)
        .run("")
        .exits(0)
        .has("a:ref=skip a:new=xfail");
}

#[test]
fn an_artifact_that_no_engine_writes_is_an_error() {
    let settings = "agree = 'out'\nfields.out = { artifact = 'out.txt' }\nengines = ['new', 'ref']";
    let files = "-- tests/same.sh --\necho x > out.txt\n-- tests/apart.sh --\necho $1 > out.txt\n-- tests/none.sh --\n";
    project(settings, files)
        .run("")
        .exits(2)
        .has("same:new=pass same:ref=pass apart:new=fail apart:ref=fail none:new=error none:ref=error");
}

#[test]
fn bless_can_take_the_oracles_values() {
    let project = project(ORACLE, "-- tests/a.sh --\necho $1; exit 2\n");
    project.run("bless").exits(1).says("0 files changed");
    project.run("bless --from-oracle").exits(0);
    assert_eq!([project.read("tests/a.stdout"), project.read("tests/a.exit")], ["ref\n", "2\n"]);
    project.run("bless --from-oracle --check").exits(0);
}

#[test]
fn the_summary_gives_conformance_by_section_class_and_engine() {
    let settings = format!(
        "{ORACLE}\nfields.class = '{{stem}}.class'\nfields.section = {{ from = '{{stem}}', capture = '^[a-z]+' }}"
    );
    let files = "-- tests/list1.sh --\n-- tests/list2.sh --\necho $1\n-- tests/list2.class --\nown-bug\n-- tests/list2.new.xfail --\n";
    let table = "  main                   ref          new\n  list                   2/2          1/2\n  class own-bug          1/1          0/1\n";
    project(&settings, files).run("").exits(0).says(table);
}

#[test]
fn an_oracle_that_is_wrong_fails_and_one_that_is_broken_is_an_error() {
    let files = "-- tests/a.sh --\necho $1\n-- tests/a.stdout --\nnew\n";
    project(ORACLE, files).run("").exits(1).has("a:ref=fail a:new=pass");
    let forbidden = project(&format!("{ORACLE}\nforbid = 'ref'"), "-- tests/a.sh --\necho $1 >&2\n");
    forbidden.run("").has("a:ref=fail a:new=error");
    let files = "-- tests/a.sh --\n-- tests/a.stdout --\n-- tests/a.ref.exit --\nsoon\n";
    project(ORACLE, files).run("").has("a:ref=error a:new=error").says("the oracle could not run");
}

#[test]
fn a_case_that_the_oracle_leaves_out_is_held_to_the_plain_defaults() {
    let settings = format!("{ORACLE}\nrule = [{{ when = 'engine == ref', omit = true }}]");
    let files = "
-- tests/bare.sh --
-- tests/crashes.sh --
kill -SEGV $$
-- tests/fails.sh --
exit 1
-- tests/fails.stdout --
-- tests/known.sh --
-- tests/known.xfail --
-- tests/status.sh --
exit 3
-- tests/status.exit --
3
";
    project(&settings, files).run("").has("bare=skip crashes=crash fails=fail known=skip status=pass");
}

#[test]
fn engines_agree_on_a_named_step_wherever_it_stands() {
    let config = "
        engine.one.steps = [{ name = 'emit', run = 'sh {source} one' }, 'true']
        engine.two.steps = ['true', { name = 'emit', run = 'sh {source} two' }, 'true']
        [suite.main]
        files = 'tests/*.sh'
        fields.code.steps = 'emit'
        agree = 'code'";
    let project = Project::new(config, "-- tests/same.sh --\necho x\n-- tests/apart.sh --\necho $1\n");
    project.run("").has("same:one=pass same:two=pass apart:one=fail apart:two=fail");
}

#[test]
fn one_case_does_not_speak_for_the_next_in_a_batch() {
    let config = r#"
        engine.ref = { run = "cat", stdin = "{source}", batch = { input_end = ";", output_end = ";" } }
        engine.new.extends = "ref"
        [suite.main]
        files = "tests/*.my"
        oracle = "ref"
        rule = [{ when = "engine == ref && stem == a", skip = true }, { when = "engine == new && stem == c", omit = true }]"#;
    let project = Project::new(config, "-- tests/a.my --\n-- tests/b.my --\n-- tests/c.my --\n");
    project.run("").has("a:ref=skip a:new=skip b:ref=pass b:new=pass c:ref=skip");
}
