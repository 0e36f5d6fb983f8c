use crate::{from_windows, project, refuses};

pub const SUITE: &str = "markdown = { files = 't/*.md', lang = 'sh' }";

#[test]
fn blocks_are_cases() {
    let page = "\
```sh name=library
greet() { echo hello $1; }
```

<!-- crosscheck: with=library args='you' -->
1. ```sh exit=2
   greet $1; exit 2
   ```
   prints
   ```output
   hello you
   ```

> ~~~SH,xfail
> false
> ~~~

````text
```sh
not a block
```
````

```sh with=1
greet
```
```stdout
bye
```
";
    let project = project(SUITE, "");
    for text in [from_windows(page), page.to_owned()] {
        project.write("t/a.md", text);
        project.run("").exits(1).has("a#library=pass a#2=pass a#3=xfail a#4=fail").says("t/a.md:28");
    }
}

#[test]
fn patterns_read_a_projects_own_comments() {
    let suite = r#"fields.kind.values = ['run', 'reject']
rule = [{ when = 'kind == reject', reject = true }]
[suite.main.markdown]
files = 't/*.md'
lang = 'sh'
comment = 'check:'
patterns = ['(?<kind>run) (?<stdout>\d+)(?: with (?<with>\d+))?', '(?<kind>reject) "(?<stderr_contains>.*)"']"#;
    let page = "```sh\nx=4\n```\n<!-- check: run 5 with 1 -->\n```sh\necho $x\n```\n\
        <!-- check: reject \"absent\" -->\n\n```sh\ncd absent\n```\n";
    let project = project(suite, &format!("-- t/a.md --\n{page}"));
    project.run("").exits(1).has("a#1=pass a#2=fail a#3=pass").says("t/a.md:4");
    project.run("bless").exits(0);
    assert_eq!(project.read("t/a.md"), page.replace("run 5", "run 4"));
    project.write("t/a.md", page.replace("x=4", "x=four"));
    project.run("bless").exits(1).says("would not be read back");
    refuses(suite, "t/a.md", &[("<!-- check: rnu 1 -->\n```sh\n```\n", "1", "matches none")]);
}

#[test]
fn slips_are_errors() {
    let rows = [
        ("\n```sh exti=1\n```\n", "2", "did you mean `exit`?"),
        ("```sh exit\n```\n", "1", "`exit` has no value"),
        ("```sh with=1\n```\n", "1", "no earlier block"),
        ("```sh\necho\n", "1", "never closed"),
        ("<!-- crosscheck: xfail -->\n\nProse.\n```sh\n```\n", "1", "no `sh` block follows"),
        ("```sh\n```\n<!-- crosscheck: xfail -->\n", "3", "no `sh` block follows"),
        ("<!-- croscheck: xfail -->\n```sh\n```\n", "1", "did you mean `crosscheck:`?"),
        ("<!-- crosscheck xfail -->\n```sh\n```\n", "1", "did you mean `crosscheck:`?"),
        ("```sh\n```\n```ouptut\n```\n", "3", "did you mean `output`?"),
        ("```sh\n```\n# Next\n```output\n```\n", "4", "follows no program"),
        (
            "```sh\n```\n```sh\n```\n```sh with=1 with=2\n```\n",
            "5",
            "`with` goes on the program's block, once",
        ),
        ("```sh\n```\n```output exti=1\n```\n", "3", "did you mean `exit`?"),
        ("```sh\n```\n```output name=a\n```\n", "3", "`name` goes on the program's block"),
        ("```sh\n```\n```output::\n\\q\n```\n", "3", "not an escape"),
        ("```text\nopen\n\n```sh\nfalse\n```\n", "4", "close the block on line 1"),
        ("<details>\n```sh\nfalse\n```\n</details>\n", "2", "does not read this as a `sh` block"),
        ("Note:\n\n    ```sh\n    false\n    ```\n", "3", "indent it less"),
    ];
    refuses(SUITE, "t/a.md", &rows);
}

#[test]
fn bless_adds_blocks_and_lengthens_fences() {
    let page = "> ```sh\n> echo a; echo; exit 1\n> ```\n\n```sh\necho '```'\n```\n```output\n```\n";
    let project = project(SUITE, &format!("-- t/a.md --\n{page}"));
    project.run("bless").exits(0);
    let first = "> ```sh exit=1\n> echo a; echo; exit 1\n> ```\n>\n> ```output\n> a\n>\n> ```\n";
    assert_eq!(project.read("t/a.md"), format!("{first}\n```sh\necho '```'\n```\n````output\n```\n````\n"));
}

#[test]
fn a_bare_glob_takes_every_language() {
    let page = "```sh\necho 1; exit 2\n```\n```output exit=2\n1\n```\n```\nprose\n```\n\
        <!--\n```sh\nfalse\n```\n-->\n\n```bash\nbasename $0\n```\n```stdout\nexample.bash\n```\n";
    let project = project("markdown = 't/*.md'", &format!("-- t/a.md --\n{page}"));
    project.run("").exits(0).has("a#1=pass a#2=pass");
}

#[test]
fn bless_escapes_what_a_fence_cannot_hold() {
    let rows = [
        ("printf a", "\n```output\n```\n", "\n```output::\na\n```\n"),
        (r"printf 'a\r\n\377'", "", "\n```output::\na\\r\\n\n\\xFF\n```\n"),
        ("echo a", "```output[sh]::\na\n```\n", "```output[sh]\na\n```\n"),
    ];
    let project = project(SUITE, "");
    for (program, old, new) in rows {
        project.write("t/a.md", format!("```sh\n{program}\n```\n{old}"));
        project.run("bless").exits(0);
        assert_eq!(project.read("t/a.md"), format!("```sh\n{program}\n```\n{new}"));
    }
}
