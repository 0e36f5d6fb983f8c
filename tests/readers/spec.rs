use crate::support::Project;
use crate::{from_windows, refuses};

pub const FENCE: &str = "````````````````````````````````";

const CONFIG: &str = "[engine.cat]\nrun = 'cat'\nstdin = '{source}'\n[suite.main]\nspec = 'spec.txt'\n";

fn fenced(text: &str) -> String {
    text.replace('%', FENCE)
}

#[test]
fn examples_are_numbered_cases() {
    let spec = fenced(
        "# Tabs\n% example\n# a→b\n.\n# a\tb\n%\n## Other\n% example disabled\n.\nx\n%\n\
         ``` markdown\nprose\n```\n% example\n```\n.\nwrong\n%\n",
    );
    let project =
        Project::new(&format!("{CONFIG}rule = [{{ when = 'info == disabled', skip = 'later' }}]"), "");
    for text in [from_windows(&spec), spec] {
        project.write("spec.txt", text);
        project.run("").exits(1).has("spec#1=pass spec#2=skip spec#3=fail").says("spec.txt:18").says("Other");
    }
    project.run("spec.txt#1").exits(0).has("spec#1=pass");
}

#[test]
fn broken_examples_are_errors() {
    let texts =
        ["\n% example\na\n.\n", "% example\na\n%\n", "% exmaple\n.\n%\n", "% example\n.\n% example\n.\n%\n"];
    let [open, dotless, misspelled, run_on] = texts.map(fenced);
    let rows = [
        (&*open, "2", "never closed"),
        (&dotless, "1", "no `.` line"),
        (&misspelled, "1", "does not open an example"),
        (&run_on, "1", "never closed"),
    ];
    refuses("spec = 'spec.txt'", "spec.txt", &rows);
}

#[test]
fn bless_spells_tabs_and_refuses_what_would_not_read_back() {
    let project = Project::new(CONFIG, &fenced("-- spec.txt --\n% example\na→b\n.\n%\n"));
    project.run("bless").exits(0);
    assert_eq!(project.read("spec.txt"), fenced("% example\na→b\n.\na→b\n%\n"));
    for (output, why) in [("a", "final newline"), ("→\\n", "as a tab"), (&fenced("%\\n"), "would close")] {
        project.write("crosscheck.toml", CONFIG.replace("'cat'", &format!("['printf', '{output}']")));
        project.run("bless").exits(1).says(why);
    }
}

#[test]
fn carriage_returns_are_output_unless_they_end_the_files_lines() {
    let project = Project::new(&CONFIG.replace("'cat'", r"['printf', 'a\rb\r\n']"), "");
    for ending in ["\n", "\r\n"] {
        let saved = |text: &str| fenced(text).replace('\n', ending);
        project.write("spec.txt", saved("% example\n.\n%\n"));
        project.run("bless").exits(0);
        assert_eq!(project.read("spec.txt"), saved("% example\n.\na\rb\r\n%\n"));
        project.run("").exits(0);
    }
}
