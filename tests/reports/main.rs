//! Every report format: what it says, that a bad run never looks green in it, and that text stays text.

mod browser;
mod formats;
mod github;
mod html;
mod lifecycle;
#[path = "../support/mod.rs"]
mod support;

use support::{Project, SH};

/// What a program might print that means something in one format or another.
const MARKUP: &str =
    "]]></failure></script><!-- <img src=x onerror=document.title=1> & \"q\" 100%0A \u{ffff}";

/// One job of each common verdict.
fn mixed() -> Project {
    let files = "
-- tests/pass.sh --
-- tests/fail.sh --
echo same; echo the actual line
-- tests/fail.stdout --
same
the expected line
-- tests/crash.sh --
kill -s SEGV $$
-- tests/known.sh --
exit 1
-- tests/known.xfail --
not written yet
-- tests/skipped.sh --
-- tests/skipped.skip --
too slow
";
    Project::new(&format!("{SH}fields.skip = '{{stem}}.skip'\n"), files)
}

fn green() -> Project {
    Project::new(SH, "-- tests/a.sh --\n")
}

/// One failure, with markup and control bytes in its name and its output.
fn unruly() -> Project {
    let project = Project::new(SH, "");
    let script =
        format!("cat <<'END'\n{MARKUP}\n::error::x\n##[error]y\nok 9\nEND\nprintf '\\033[31m\\0\\377\\r\\n'");
    project.write("tests/<b>a,b:\n#todo.sh", script);
    project
}

/// One pass that counts, and one failure that does not.
fn ratcheted() -> Project {
    let project =
        Project::new(&format!("{SH}ratchet = 'list'\n"), "-- tests/a.sh --\n-- tests/b.sh --\nexit 1\n");
    project.run("ratchet").exits(0);
    project
}
