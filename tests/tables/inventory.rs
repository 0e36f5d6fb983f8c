//! Rows that name files, and rows that join another reader's cases.

use crate::project;

const FILES: &str = "-- tests/a.sh --\ntrue\n-- tests/sub/b.sh --\nexit 3\n";
const INVENTORY: &str = "[suite.main.table]\nfile = 'list.csv'\ndir = 'tests'\ncovers = 'tests/**/*.sh'\n";

#[test]
fn an_inventory_matches_the_disk_both_ways() {
    let project = project(&format!("{INVENTORY}unique = ['id', 'path']\ncount = 2"), FILES);
    project.write("outside.sh", "true");
    project.write("tests/c.txt", "true");
    let run = |last: &str| {
        project.write("list.csv", format!("id,path,exit\n1,./a.sh,\n{last}\n"));
        project.run("")
    };
    run("2,sub\\b.sh,3").exits(0).has("a#1=pass b#2=pass");
    project.run("tests/sub").has("b#2=pass");
    run("").exits(2).says("`tests/sub/b.sh` has no row in `list.csv`").says("has 1 row, and `count` says 2");
    for (row, cause) in [
        ("1,sub/b.sh,3", "`1` is listed twice"),
        ("2,a.sh,", "`a.sh` is listed twice"),
        ("2,gone.sh,", "`tests/gone.sh` does not exist"),
        ("2,../outside.sh,", "is not a path within `tests`"),
        ("2,/bin/sh,", "is not a path within `tests`"),
        ("2,C:\\b.sh,", "is not a path within `tests`"),
        ("2,c.txt,", "is not among the files that the table `covers`"),
        ("2,,", "this row has no `path`"),
    ] {
        run(row).exits(2).says(cause).says("list.csv:3");
    }
}

#[test]
fn an_inventory_passes_over_backups_and_ignored_files() {
    let project = project(&format!("ignore = 'tests/sub'\n{INVENTORY}"), FILES);
    project.add("-- list.csv --\npath\na.sh\n-- tests/.#a.sh --\n");
    project.run("").exits(0).has("a=pass");
}

#[test]
fn the_entries_of_a_list_and_the_keys_of_a_map_are_paths() {
    let project = project("table = ['list.txt', 'map.json']", FILES);
    project.add("-- list.txt --\ntests/a.sh\n-- map.json --\n{\"tests/sub/b.sh\": {\"exit\": 3}}");
    project.run("").exits(0).has("a=pass b=pass");
    project.write("list.txt", "tests/a.sh\n./tests/sub/b.sh\n");
    project.run("").exits(2).says("`tests/sub/b.sh` is listed twice").says("the first is at list.txt:2");
}

#[test]
fn a_join_finds_its_row_by_a_key_from_the_path() {
    for (options, file, content) in [
        ("", "t.json", "{\"tests/sub/b.sh\": {\"exit\": 3}}"),
        ("dir = 'tests'", "t.tsv", "path\texit\nsub\\b.sh\t3\n"),
        ("key = '{stem}'", "t.csv", "id,exit\nb,3\n"),
        ("key = '{dir}/{stem}'\ndir = 'tests'\ncomplete = true", "t.toml", "a.exit = 0\n'sub/b'.exit = 3\n"),
        ("key = '{name}'\ncolumns = ['path', 'exit']", "t.json", "{\"b.sh\": 3}"),
        ("columns = ['path', 'exit']", "t.txt", "tests/sub/b.sh 3\n"),
    ] {
        let project = project(
            &format!("files = 'tests/**/*.sh'\n[suite.main.join]\nfile = '{file}'\n{options}"),
            FILES,
        );
        project.write(file, content);
        project.run("").exits(0).has("a=pass b=pass");
        project.run("tests/a.sh").exits(0).has("a=pass");
    }
}

#[test]
fn a_join_reports_stale_repeated_and_missing_rows() {
    let project = project("files = 'tests/**/*.sh'\njoin = { file = 't.csv', complete = true }", FILES);
    project.write("t.csv", "path,exit\ntests/a.sh,0\ntests/a.sh,0\ntests/sub/d.sh,3\nsub/b.sh,3\n");
    let run = project.run("lint");
    run.exits(2).says("`tests/a.sh` is listed twice").says("`tests/sub/b.sh` has no row in `t.csv`");
    run.says("`tests/sub/d.sh` names no case").says("did you mean `tests/sub/b.sh`?");
    run.says("if the paths start in `tests`, set the table's `dir`");
}

#[test]
fn a_row_and_a_sidecar_cannot_both_state_a_field() {
    let project = project("files = 'tests/*.sh'\njoin = 't.csv'", FILES);
    project.add("-- t.csv --\npath,exit\ntests/a.sh,1\n-- tests/a.exit --\n0\n");
    project.run("").exits(2).says("`exit` is stated twice").says("t.csv:2");
}
