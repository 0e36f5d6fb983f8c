//! Directives, features and substitutions.

use crate::support::Project;
use crate::{LIT, check, project};

#[test]
fn features_decide_what_runs_and_what_may_fail() {
    check(
        r#"features = ["asserts zlib", "target=x86_64-{os}"]"#,
        &[
            ("pass", "REQUIRES: asserts, zlib // RUN: true"),
            ("skip", "REQUIRES: asserts // REQUIRES: gpu // RUN: false"),
            ("pass", "REQUIRES: (gpu || zlib) && !!true && \\ // REQUIRES: !false // RUN: true"),
            ("pass", "REQUIRES: zlib || gpu && fpga // RUN: true"),
            ("skip", "UNSUPPORTED: gpu, target={{x86|arm}}_64-{{.*}} // RUN: false"),
            ("pass", "UNSUPPORTED: target={{x86}}, assert // RUN: true"),
            ("xfail", "XFAIL: * // RUN: false // RUN: true"),
            ("xpass", "XFAIL: gpu, zlib // RUN: true"),
            ("fail", "XFAIL: gpu // RUN: false"),
            ("error", "REQUIRES: asserts zlib // RUN: true"),
            ("error", "REQUIRES: * // RUN: true"),
            ("error", "REQUIRES: {{(}} // RUN: true"),
            ("error", "XFAIL: zlib && \\ // RUN: true"),
            ("pass", "RUN: test %if zlib %{ a%if gpu %{b%} %else %{c%}%} %else %{ d %} = ac"),
            ("pass", "RUN: %if gpu %{ false %}"),
            ("error", "RUN: %if zlib %{ true"),
        ],
    );
}

#[test]
fn directives_are_read_as_lit_reads_them() {
    check(
        "",
        &[
            ("fail", "code(); # RUN: false"),
            ("pass", "RUN: test a \\  // prose // RUN: = a"),
            ("error", "RUN: true \\"),
            ("error", "RUN: true \\ // DEFINE: %{a} = b // RUN: true"),
            ("error", "no directive"),
            ("pass", "RUN: true // END. // RUN: false"),
            ("fail", "RUN: true // THE END. Or not. // RUN: false"),
            ("pass", " // RUN: test %(line)/%(line+2)/%(line - 1) = 2/4/1"),
            ("fail", "ALLOW_RETRIES: 2 // RUN: false"),
            (
                "pass",
                "DEFINE: %{a} = 1 // DEFINE: %{b} = %{a} \\ // DEFINE: 2 // REDEFINE: %{a} = 3 // RUN: test '%{b}' = '3 2'",
            ),
            ("error", "DEFINE: %{a} = 1 // DEFINE: %{a} = 2 // RUN: true"),
            ("error", "REDEFINE: %{a} = 1 // RUN: true"),
            ("error", "DEFINE: %a = 1 // RUN: true"),
            ("pass", "RUN: test -f %s -a %S/%basename_t = %/s -a %p = %S -a /%:s = %{s:real}"),
            ("pass", "RUN: test ! -e %t -a %t = %T/%{t:stem}.tmp // RUN: touch %t"),
            ("pass", "RUN: printf %%s%%%% a%{pathsep} | grep -qx 'a:.'"),
        ],
    );
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let project = project("", "");
    let test = "RUN: echo a \\\nRUN: b | FileCheck %s\nXFAIL: gpu\nCHECK: a b";
    project.write("tests/plain.test", test);
    project.write("tests/crlf.test", test.replace('\n', "\r\n") + "\r\n");
    project.write("tests/bom.test", format!("\u{feff}{test}"));
    project.write("tests/latin.test", b"RUN: echo \xe9 | od -An -tx1 | grep -qi e9\n");
    project.write("tests/cr.test", test.replace('\n', "\r"));
    project.write("tests/wide.test", b"\xff\xfeR\0U\0N\0:\0");
    let run = project.run("");
    run.has("plain=pass crlf=pass bom=pass latin=pass cr=error wide=error").says("a CR").says("UTF-16");
}

#[test]
fn a_project_has_substitutions_of_its_own() {
    let config = r#"
[suite.main.substitutions]
"%cc" = "echo plain %{flags}"
"%cc1" = "echo front"
"%{flags}" = "-O0"
"%s" = "mine"
FileCheck = "echo replaced"
not = "env"
"#;
    check(
        config,
        &[
            ("pass", "RUN: %cc | grep -qx 'plain -O0' // RUN: %cc1 | grep -qx front"),
            ("pass", "REDEFINE: %{flags} = -O2 // RUN: %cc | grep -qx 'plain -O2'"),
            ("pass", "RUN: test %s = mine"),
            ("pass", "RUN: FileCheck a/FileCheck FileCheck-1 | grep -qx 'replaced a/FileChec. FileChec.-1'"),
            ("fail", "RUN: not false"),
        ],
    );
}

#[test]
fn an_undefined_tool_is_named() {
    let run = project("", "-- tests/a.test --\nRUN: echo %stuff | %python -\n").run("");
    run.exits(2).says("tests/a.test:1: there is no substitution `%python`");
}

#[test]
fn substitutions_repeat_only_on_request() {
    let test = "DEFINE: %{a} = %{b} // DEFINE: %{b} = 1 // RUN: test %{a} = 1";
    check("", &[("fail", test)]);
    check("expansion_limit = 3", &[("pass", test), ("error", "DEFINE: %{a} = x%{a} // RUN: echo %{a}")]);
}

#[test]
fn directories_and_engines_vary_the_settings() {
    let config = r#"
engines = ["small", "large"]
features = "{size}"
substitutions = { "%size" = "{size}", "%where" = "top" }
[[suite.main.local]]
under = "tests/sub"
features = "sub"
substitutions = { "%where" = "sub", "%both" = "%size-%where" }
[[suite.main.local]]
under = "tests/**/big"
requires = "large"
[engine.small]
vars.size = "small"
[engine.large]
vars.size = "large"
"#;
    let files = "
-- tests/top.test --
UNSUPPORTED: sub
RUN: test %size-%where = small-top
-- tests/sub/sub.test --
XFAIL: large && sub
RUN: test %both = small-sub
-- tests/sub/big/big.test --
RUN: test %where = sub
";
    let verdicts =
        "top:small=pass top:large=fail sub:small=pass sub:large=xfail big:small=skip big:large=pass";
    project(config, files).run("").has(verdicts);
}

#[test]
fn bad_settings_are_refused() {
    let refused = |config: &str, message| _ = Project::new(config, "").run("").exits(2).says(message);
    refused(&format!("{LIT}substitutions.'%a\\b' = 'b'"), "not a regex");
    refused(&format!("{LIT}[[suite.main.local]]\nrequires = 'a'"), "`under` is missing");
    refused(&format!("{LIT}[[suite.main.local]]\nunder = 'a'\nrequires = 'a &&'"), "expected a feature");
    refused(&format!("{}features = 'a'", crate::support::SH), "only for a suite with `lit`");
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String =
        (1..40).map(|n| format!("DEFINE: %{{a{n}}} = %{{a{0}}}%{{a{0}}}\n", n - 1)).collect();
    let many: String = (0..2000).map(|n| format!("DEFINE: %{{a{n}}} = 1\n")).collect();
    check(
        "",
        &[
            ("error", &format!("{doubling}RUN: echo %{{a39}}")),
            ("error", &format!("{many}RUN: true")),
            ("error", &format!("REQUIRES: {} // RUN: true", "(".repeat(100_000))),
            ("error", &format!("RUN: {}", "%if a %{".repeat(100_000))),
            ("error", "RUN: echo \0"),
        ],
    );
}
