//! Programs that hang, flood or babble.

use crate::support::{signal, wait_until};
use crate::{bash, plain};

#[test]
fn every_wait_is_bounded_and_says_what_it_lacked() {
    let files = r#"
-- hang.t --
>>> printf working; sleep 600
-- never.t --
>>> echo nearly
#! await ^quite
-- stay.t --
>>> trap 'sleep 600' EXIT
"#;
    let run = plain("timeout = 2\ngrace = 0.1", "", files).run("-j 3");
    run.has("hang=timeout never=timeout stay=timeout")
        .says("hang.t:1: `printf working; sleep 600` timed out");
    run.says("the cursor is after `working`").says("output that matches `^quite`").says("terminal.quit");
}

#[test]
fn a_program_that_never_prompts_is_not_green() {
    let project = plain("", "", "-- a.t --\n>>> true\n#! xfail\n");
    project.write("repl", "#!/bin/sh\necho bye\n");
    project.run("").exits(1).has("a=fail").says("the job ended after `start`");
}

#[test]
fn a_flood_stops_at_the_limit() {
    let files = r#"
-- lines.t --
>>> yes
#! any
#! exit 0
-- repeats.t --
>>> printf 'x\033[60000b\033[60000b'
#! any
#! exit 0
-- queries.t --
>>> stty -echo; while :; do printf '\033[6n\033[6n\033[6n\033[6n'; done
"#;
    plain("max_output = 20000", "", files)
        .run("")
        .has("lines=fail repeats=fail queries=fail")
        .says("max_output");
}

#[test]
fn random_bytes_get_a_verdict() {
    let project = plain("", "terminal = { size = '3x5', quit = false }", "");
    let pieces = "\x1b[ \x1b] \x1bP \x1b \x1b7 \x1b8 \x1bM \x1bc ? ; 1 2 9 1049 h l r H J K L M P S @ b m t \t \n \r \x08 語 \u{301} \u{fe0f} ❤ x";
    let pieces: Vec<&str> = pieces.split(' ').collect();
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut piece = || match random.u8(..) {
            byte @ 240.. => vec![byte],
            _ => pieces[random.usize(..pieces.len())].as_bytes().to_vec(),
        };
        project.write(&format!("{seed}.bin"), (0..3000).flat_map(|_| piece()).collect::<Vec<u8>>());
        let file = project.root.join(format!("{seed}.bin"));
        project.write(
            &format!("{seed}.t"),
            format!(">>> cat '{}'; exit 9\n#! any\n#! exit 0\n", file.display()),
        );
    }
    let run = project.run("");
    assert!(run.jobs().iter().all(|job| job["verdict"] == "fail"), "{}", run.output);
    run.never_says("\x1b");
}

#[test]
fn an_emoji_that_widens_in_the_last_cell_of_the_screen_is_kept() {
    let project = plain("", "terminal.size = '2x8'", "");
    project.write("wraps", "1234567❤\u{fe0f}x\n");
    project.write("returns", "1234567❤\u{fe0f}\x1b[A\x1b[8Gx\n\n");
    let cat = |name| format!(">>> cat '{}/{name}'\n", project.root.display());
    project.write("wraps.t", cat("wraps") + "1234567❤\u{fe0f}x\n");
    project.write("returns.t", cat("returns") + "#! raw 1234567\n");
    project.run("").exits(0).has("wraps=pass returns=pass");
}

#[test]
fn input_that_a_terminal_would_mangle_is_refused() {
    let files =
        format!("-- long.t --\n>>> : {}\n-- pasted.t --\n#! paste true\n#! | true\n", "x".repeat(5000));
    plain("", "", &files).run("").has("long=error pasted=error").says("line mode").says("bracketed paste");
}

const STUBBORN: &str =
    r#"sh -c 'trap "" TERM HUP INT; echo $$ >"$0.new"; mv "$0.new" "$0"; echo up; exec sleep 600'"#;

#[test]
fn no_descendant_outlives_its_session() {
    let project = bash("");
    let file = project.root.join("pid");
    project.write("a.t", format!("$ ({STUBBORN} '{}' &) | head -n 1\nup\n", file.display()));
    project.run("--no-cache").has("a=pass");
    assert!(!signal(project.read("pid").trim().parse().unwrap(), "0"));
}

#[test]
fn an_interrupt_ends_a_frozen_session() {
    let project = bash("");
    project.write("a.t", format!("$ {STUBBORN} '{}'\n", project.root.join("pid").display()));
    let mut command = project.command("--no-cache");
    let run =
        command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap();
    wait_until("the session is frozen", || project.exists("pid"));
    signal(run.id(), "INT");
    assert_eq!(run.wait_with_output().unwrap().status.code(), Some(130));
    assert!(!signal(project.read("pid").trim().parse().unwrap(), "0"));
}
