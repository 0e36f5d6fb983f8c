//! The HTML report, in a browser.

use serde_json::json;

use crate::browser::Browser;
use crate::support::Project;
use crate::{MARKUP, mixed, unruly};

const TWO_ENGINES: &str = "
[engine.old]
run = 'sh {source} old'
[engine.new]
run = 'sh {source} new'
[suite.main]
files = 'tests/*.sh'
fields.section = '{stem}.section'
";

fn show(browser: &mut Browser, project: &Project, status: i32) {
    project.run("-j2 --report html=report.html").exits(status);
    browser.open(&project.root.join("report.html"));
}

#[track_caller]
fn shows(browser: &mut Browser, selector: &str, wanted: &str) {
    let text = browser.text(selector);
    assert!(text.contains(wanted), "no {wanted:?} in {selector}: {text}");
}

/// Tabs to the element with this text, and presses Enter. A run's notices add a stop on the way.
#[track_caller]
fn choose(browser: &mut Browser, text: &str) {
    let is_reached = (0..6).any(|_| {
        browser.press("Tab");
        browser.eval("document.activeElement.innerText") == text
    });
    assert!(is_reached, "Tab does not reach {text:?}");
    browser.press("Enter");
}

/// One browser serves all, since starting it takes longer than any of them.
#[test]
#[ignore = "needs chromium"]
fn the_page_works() {
    let browser = &mut Browser::start();
    failures_come_first_with_their_diffs(browser);
    the_keyboard_reaches_everything(browser);
    themes_follow_the_system_or_a_choice(browser);
    output_stays_text(browser);
    a_terminal_job_shows_its_screen(browser);
    a_run_that_did_not_start_says_why(browser);
}

fn failures_come_first_with_their_diffs(browser: &mut Browser) {
    show(browser, &mixed(), 1);
    shows(browser, "h1", "failed");
    shows(browser, "#shown", "2 of 5 cases");
    shows(browser, "#detail", "SIGSEGV");
    browser.press("n");
    shows(browser, ".diff", "same\tsame\nthe expected line\tthe actual line");
    assert_eq!(browser.text(".diff .green mark"), "actual");
    assert_eq!(browser.eval("performance.getEntriesByType('resource').length"), 0);
}

fn the_keyboard_reaches_everything(browser: &mut Browser) {
    let project = Project::new(TWO_ENGINES, "");
    for number in 100..200 {
        project.write(&format!("tests/{number}.sh"), if number % 50 == 7 { "[ $1 = old ]" } else { "" });
        project.write(&format!("tests/{number}.section"), if number < 110 { "Loops" } else { "Maps" });
    }
    show(browser, &project, 1);
    shows(browser, "#rows", "tests/107.sh\npass\nfail");
    browser.press("n");
    shows(browser, "#detail h2", "tests/157.sh [new]");

    // From the search box to the verdicts, whose first choice is all of them.
    browser.press("/ Tab Home Escape End ArrowRight");
    shows(browser, "#detail h2", "tests/199.sh [new]");
    shows(browser, "#rows", "tests/199.sh");
    assert!(!browser.text("#rows").contains("tests/100.sh"), "rows out of view are drawn");
    browser.press("p");
    shows(browser, "#detail h2", "tests/157.sh [new]");
    browser.press("/ 1 2 Enter ArrowDown");
    shows(browser, "#shown", "11 of 100 cases");
    shows(browser, "#detail h2", "tests/120.sh [old]");

    browser.press("2");
    shows(browser, "#conformance", "Loops\t10/10 · 100%\t9/10 · 90%");
    choose(browser, "Loops");
    shows(browser, "#shown", "10 of 100 cases");

    browser.press("3");
    shows(browser, "#timings", "worker 1");
    let is_drawn =
        "lanes.length && canvas.getContext('2d').getImageData(LABELS, AXIS + 9, 900, 1).data.some(Boolean)";
    assert_eq!(browser.eval(is_drawn), true);
    let slowest = browser.text("#timings button");
    choose(browser, &slowest);
    shows(browser, "#detail h2", &slowest);
}

fn themes_follow_the_system_or_a_choice(browser: &mut Browser) {
    let background = |browser: &mut Browser, system: &str| {
        let media = json!({ "features": [{ "name": "prefers-color-scheme", "value": system }] });
        browser.call("Emulation.setEmulatedMedia", media);
        browser.eval("getComputedStyle(document.body).backgroundColor")
    };
    let [dark, light] = ["dark", "light"].map(|system| background(browser, system));
    assert_eq!([&light, &dark], ["rgb(255, 255, 255)", "rgb(20, 23, 28)"]);
    browser.press("3 Tab End");
    assert_eq!(background(browser, "light"), dark);
}

fn output_stays_text(browser: &mut Browser) {
    show(browser, &unruly(), 1);
    shows(browser, "#detail", MARKUP);
    shows(browser, "#rows", "<b>a,b:");
    browser.press("2 3");
    assert_eq!(browser.eval("document.querySelectorAll('img, b').length"), 0);
}

fn a_terminal_job_shows_its_screen(browser: &mut Browser) {
    let config =
        "[engine.sh]\nrun = 'sh'\nprompt = '> '\nenv.PS1 = '> '\n[suite.main]\ntranscripts = '*.session'\n";
    show(browser, &Project::new(config, "-- a.session --\n> echo one\none\n> echo two\nthree\n"), 1);
    shows(browser, ".screen", "> echo one\none\n> echo two\ntwo");
}

fn a_run_that_did_not_start_says_why(browser: &mut Browser) {
    show(browser, &Project::new("[suit.a]", ""), 2);
    shows(browser, "h1", "proves nothing");
    shows(browser, "#messages", "unknown key `suit`");
    browser.press("n ArrowDown 2 3");
    shows(browser, "#timings", "No job ran");
}
