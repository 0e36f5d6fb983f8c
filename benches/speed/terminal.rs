//! A long session with Python, beside pexpect.

use crate::measure::{Target, Tree, compare, medians, show, time};
use crate::peers;

const STEPS: usize = 200;

/// Checks the same answers, with no delay before it sends or when it closes.
const PEXPECT: &str = r#"
import sys
import pexpect

repl = pexpect.spawn(sys.executable, ["-q"])
repl.delaybeforesend = None
repl.expect_exact(">>> ")
for number in range(int(sys.argv[1])):
    repl.sendline(f"{number} * 7")
    repl.expect_exact(">>> ")
    assert repl.before.splitlines()[-1].endswith(b"%d" % (number * 7))
repl.sendeof()
repl.expect(pexpect.EOF)
assert repl.wait() == 0
repl.ptyproc.delayafterclose = 0
"#;

pub fn run() {
    let python = peers::python("python");
    let engine = format!("[engine.python]\nrun = ['{}', '-q']\nprompt = '>>> '\n", python.display());
    let tree =
        Tree::new(&format!("{engine}env.PYTHON_BASIC_REPL = 1\n[suite.all]\ntranscripts = 'a.session'\n"));
    let step = |number: usize| format!(">>> {number} * 7\n{}\n", number * 7);
    tree.write("a.session", (0..STEPS).map(step).collect::<String>());
    tree.write("drive.py", PEXPECT);
    let pexpect = || {
        let env = [("TERM", "xterm-256color"), ("PYTHON_BASIC_REPL", "1")];
        time(
            tree.command(&python, &format!("drive.py {STEPS}"))
                .envs(env)
                .env("HOME", tempfile::tempdir().unwrap().path()),
        )
    };
    let [ours, theirs] = medians(15, [&|| tree.time("--no-cache"), &pexpect]);
    show(&format!("crosscheck, {STEPS} steps"), ours);
    show("pexpect", theirs);
    compare("times as fast as pexpect", theirs / ours, Target::AtLeast(2.0));
}
