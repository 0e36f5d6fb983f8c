//! One small project for each reader.
//!
//! Each has two cases. The good one computes `100 + 1` and expects `101`; the bad one computes
//! `200 + 2` and expects `999`. So one replacement of text makes the same edit in every layout.

pub struct Sample {
    pub name: &'static str,
    /// The keys of the suite `main`, and its engine.
    pub config: [&'static str; 2],
    pub files: &'static str,
    pub good: &'static str,
    pub bad: &'static str,
    /// What `bless` says, if it cannot write this layout.
    pub bless_refusal: Option<&'static str>,
    /// What `reduce` says, if a case has no program to shrink.
    pub reduce_refusal: Option<&'static str>,
    /// What `fuzz` says, if the engine has no way to take an input.
    pub fuzz_refusal: Option<&'static str>,
}

/// The engines' programs. `lang` crashes on a program that holds `666`.
pub const PROGRAMS: &str = r#"
-- lang --
#!/bin/sh
if grep -q 666 "$1"; then kill -s SEGV $$; fi
eval "$(cat "$1")"
-- repl --
#!/bin/sh
while printf '>>> '; IFS= read -r line; do eval "$line"; done
"#;

const LANG: &str = "[engine.lang]\nrun = '{root}/lang {source}'";
const REPL: &str = "[engine.repl]\nrun = '{root}/repl'\nprompt = '>>> '";

const USUAL: Sample = Sample {
    name: "",
    config: ["", ""],
    files: "",
    good: "tests/good.my",
    bad: "tests/bad.my",
    bless_refusal: None,
    reduce_refusal: None,
    fuzz_refusal: None,
};
const SESSION: Sample = Sample {
    reduce_refusal: Some("a transcript has no program to reduce"),
    fuzz_refusal: Some("never gets the input"),
    ..USUAL
};

const SIDECARS: &str = "
-- tests/good.my --
expr 100 + 1
-- tests/good.stdout --
101
-- tests/bad.my --
expr 200 + 2
-- tests/bad.stdout --
999
";

pub const SAMPLES: &[Sample] = &[
    Sample { name: "files", config: ["files = 'tests/*.my'", LANG], files: SIDECARS, ..USUAL },
    Sample {
        name: "files with a base",
        config: ["files = 'tests/*.my'\nbase = 'tests'", LANG],
        files: SIDECARS,
        good: "good.my",
        bad: "bad.my",
        ..USUAL
    },
    Sample {
        name: "dirs",
        config: ["dirs = 'tests/*'\nsource = 'input.my'", LANG],
        files: "
-- tests/good/input.my --
expr 100 + 1
-- tests/good/expected.stdout --
101
-- tests/bad/input.my --
expr 200 + 2
-- tests/bad/expected.stdout --
999
",
        good: "tests/good",
        bad: "tests/bad",
        ..USUAL
    },
    Sample {
        name: "lit",
        config: ["lit = 'tests/*.my'\nsubstitutions.'%lang' = '{root}/lang'", ""],
        files: "
-- tests/good.my --
# RUN: %lang %s | FileCheck %s
expr 100 + 1
# CHECK: 101
-- tests/bad.my --
# RUN: %lang %s | FileCheck %s
expr 200 + 2
# CHECK: 999
",
        bless_refusal: Some("needs an edit by hand"),
        fuzz_refusal: Some("no step of `lit` applies"),
        ..USUAL
    },
    Sample {
        name: "spec",
        config: ["spec = 'spec.txt'", LANG],
        files: "
-- spec.txt --
# Sums

```````````````````````````````` example
expr 100 + 1
.
101
````````````````````````````````

```````````````````````````````` example
expr 200 + 2
.
999
````````````````````````````````
",
        good: "spec.txt#1",
        bad: "spec.txt#2",
        ..USUAL
    },
    Sample {
        name: "markdown",
        config: ["markdown = { files = '*.md', lang = 'my' }", LANG],
        files: "
-- guide.md --
```my
expr 100 + 1
```

```output
101
```

```my name=carry
expr 200 + 2
```

```output
999
```
",
        good: "guide.md#1",
        bad: "guide.md#carry",
        ..USUAL
    },
    Sample {
        name: "sections",
        config: ["sections = 'tests/*.txt'", LANG],
        files: "
-- tests/sums.txt --
=== one (and only one)
expr 100 + 1
--- stdout
101

=== it's 2: a \"carry\"
expr 200 + 2
--- stdout
999
",
        good: "tests/sums.txt#one (and only one)",
        bad: "tests/sums.txt#it's 2: a \"carry\"",
        ..USUAL
    },
    Sample {
        name: "transcripts",
        config: ["transcripts = 'tests/*.session'", REPL],
        files: "
-- tests/good.session --
>>> expr 100 + 1
101
-- tests/bad.session --
>>> expr 200 + 2
999
>>> true
",
        good: "tests/good.session",
        bad: "tests/bad.session",
        ..SESSION
    },
    Sample {
        name: "transcripts in a page",
        config: ["transcripts = '*.md'", REPL],
        files: "
-- guide.md --
```
>>> expr 100 + 1
101
```

```
>>> expr 200 + 2
999
```
",
        good: "guide.md#1",
        bad: "guide.md#2",
        ..SESSION
    },
    Sample {
        name: "transcripts in a table",
        config: ["transcripts.table = 'steps.csv'", REPL],
        files: "
-- steps.csv --
scenario,source,kind,text
good,expr 100 + 1,,101
bad,expr 200 + 2,,999
",
        good: "steps.csv#good",
        bad: "steps.csv#bad",
        ..SESSION
    },
    Sample {
        name: "table",
        config: ["table = 'sums.csv'", LANG],
        files: "
-- sums.csv --
id,source,stdout
good,expr 100 + 1,101
bad,expr 200 + 2,999
",
        good: "sums.csv#good",
        bad: "sums.csv#bad",
        ..USUAL
    },
    Sample {
        name: "table from a command",
        config: ["table.run = 'cat rows'", LANG],
        files: r#"
-- rows --
{"id": "good", "source": "expr 100 + 1", "stdout": "101\n"}
{"id": "bad", "source": "expr 200 + 2", "stdout": "999\n"}
"#,
        good: "main#good",
        bad: "main#bad",
        bless_refusal: Some("command"),
        ..USUAL
    },
    Sample {
        name: "inline",
        config: ["files = 'tests/*.my'\ninline = '#'", LANG],
        files: "
-- tests/good.my --
expr 100 + 1 #@ stdout: 101
-- tests/bad.my --
expr 200 + 2 #@ stdout: 999
",
        ..USUAL
    },
    Sample {
        name: "metadata",
        config: ["dirs = 'tests/*'\nmetadata = 'meta'", LANG],
        files: "
-- tests/good/meta --
source=main.my
stdout=101
-- tests/good/main.my --
expr 100 + 1
-- tests/bad/meta --
source=main.my
stdout=999
-- tests/bad/main.my --
expr 200 + 2
",
        good: "tests/good",
        bad: "tests/bad",
        ..USUAL
    },
    Sample {
        name: "front_matter",
        config: ["files = 'tests/*.my'\nfront_matter = 'toml'", LANG],
        files: r#"
-- tests/good.my --
# +++
# stdout = "101\n"
# +++
expr 100 + 1
-- tests/bad.my --
# +++
# stdout = "999\n"
# +++
expr 200 + 2
"#,
        ..USUAL
    },
    Sample {
        name: "join",
        config: ["files = 'tests/*.my'\njoin = { file = 'results.json', key = '{stem}' }", LANG],
        files: r#"
-- tests/good.my --
expr 100 + 1
-- tests/bad.my --
expr 200 + 2
-- results.json --
{ "good": { "stdout": "101\n" }, "bad": { "stdout": "999\n" } }
"#,
        ..USUAL
    },
    Sample {
        name: "variants",
        config: [
            "files = 'tests/*.my'\ninline = '#'\nvariants = ['good', 'bad']
             rule = [
               { when = 'variant == good', env = ['SUM=100 + 1'] },
               { when = 'variant == bad', env = ['SUM=200 + 2'] },
             ]",
            LANG,
        ],
        files: "
-- tests/sum.my --
expr $SUM
#@ stdout[good]: 101
#@ stdout[bad]: 999
",
        good: "tests/sum.my#good",
        bad: "tests/sum.my#bad",
        ..USUAL
    },
];
