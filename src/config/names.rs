//! Checks that every name in the config refers to something, so that a slip is never just false.

use super::document::{Node, Use};
use super::{Project, Suite, check, variable};
use crate::diagnostic::Diagnostic;

pub(super) const SYSTEMS: &[&str] = &["linux", "macos", "windows", "freebsd", "openbsd", "netbsd", "illumos"];
const PROCESSORS: &[&str] =
    &["x86_64", "x86", "aarch64", "arm", "riscv64", "powerpc64", "s390x", "loongarch64"];

/// Checks names that may be fields of any of `suites`.
pub(super) fn check_uses(top: Node, project: &Project, suites: &[Suite], uses: &[Use]) {
    let fields = || suites.iter().flat_map(|suite| &suite.fields);
    let mut known: Vec<&str> = variable::BUILT_IN.to_vec();
    known.extend(fields().map(|field| &*field.name));
    known.extend(project.vars.iter().map(|variable| variable.name.as_str()));
    known.extend(project.engines.iter().flat_map(|engine| &engine.vars).map(|(name, _)| name.as_str()));
    known.extend(project.probes.iter().map(|probe| probe.name.as_str()));
    let document = top.document();
    for Use { name, literal, span } in uses {
        if !known.contains(&name.as_str()) {
            let mut problem = Diagnostic::new(format!("unknown name `{name}`")).suggest(name, &known);
            problem.help.get_or_insert_with(|| {
                format!("declare it under [var] or a suite's `fields`, or write `{{{{{name}}}}}` for the braces themselves")
            });
            document.report(problem, document.narrow(span.clone(), name));
        }
        let Some(literal) = literal else { continue };
        let allowed: Vec<&str> = match name.as_str() {
            "os" => SYSTEMS.to_vec(),
            "arch" => PROCESSORS.to_vec(),
            "suite" => project.suites.iter().map(|suite| &*suite.name).collect(),
            "engine" => {
                let others = suites.iter().flat_map(|suite| &suite.other_engines).map(String::as_str);
                project.engines.iter().map(|engine| &*engine.name).chain(others).collect()
            }
            _ => fields().filter(|f| *f.name == **name).flat_map(|f| &f.values).map(String::as_str).collect(),
        };
        if !allowed.is_empty() && !allowed.contains(&literal.as_str()) {
            let problem = Diagnostic::new(format!("`{name}` is never `{literal}`")).suggest(literal, allowed);
            document.report(problem, document.narrow(span.clone(), literal));
        }
    }
}

/// Checks the steps and fields that a suite's settings name.
pub(super) fn check_suite(node: Node, project: &Project, suite: &Suite) {
    let check = |item: Node, what: &str, known: &[&str]| {
        if let Some(name) = item.text().filter(|name| !known.contains(name)) {
            item.report(Diagnostic::new(format!("this suite has no {what} `{name}`")).suggest(name, known));
        }
    };
    let mut steps = project.step_names(suite);
    steps.push("all");
    for (_, field) in node.entries_of("fields") {
        field.items_of("steps").for_each(|item| check(item, "step", &steps));
    }
    let checked = suite.fields.iter().filter(|field| field.check.is_some()).map(|field| &*field.name);
    let targets: Vec<&str> = checked.chain(check::STREAMS.iter().copied()).collect();
    for normalizer in node.items_of("normalize") {
        normalizer.items_of("on").for_each(|item| check(item, "stream or expectation", &targets));
    }
    for (name, entry) in node.entries_of("fields") {
        let is_variable = project.vars.iter().any(|variable| variable.name == name)
            || project.probes.iter().any(|probe| probe.name == name);
        if is_variable {
            entry.report_key(
                Diagnostic::new(format!("`{name}` is also a variable or a probe")).help("rename one"),
            );
        }
    }
    let brings_steps = suite.readers.iter().any(|reader| reader.own_engine().is_some())
        || suite.rules.iter().any(|rule| rule.steps.is_some());
    for engine in suite.engines.iter().map(|index| &project.engines[*index]) {
        if engine.steps.is_empty() && !brings_steps && !node.has_problems() {
            let problem = Diagnostic::new(format!("the engine `{}` has no command", engine.name));
            node.document()
                .problems
                .borrow_mut()
                .push(problem.at(&engine.place).help("give it `run` or `steps`"));
        }
    }
}

/// Reports declared fields that nothing checks or uses: most often a misspelled built-in.
pub(super) fn check_unused(node: Node, suite: &Suite, is_used: impl Fn(&str) -> bool) {
    let built_in = super::field::builtins();
    for (name, entry) in node.entries_of("fields") {
        let Some(field) = suite.field(name) else { continue };
        let is_data = field.required || !field.values.is_empty() || entry.flag() == Some(true);
        if is_data || field.is_expectation() || is_used(name) || built_in.iter().any(|f| &*f.name == name) {
            continue;
        }
        let mut problem = Diagnostic::new(format!("nothing uses or checks the field `{name}`"))
            .suggest(name, built_in.iter().map(|field| &field.name));
        problem
            .help
            .get_or_insert_with(|| format!("use `{{{name}}}` in a command or a rule, or give it a `check`"));
        entry.report_key(problem);
    }
}
