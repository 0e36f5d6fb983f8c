//! Options and variables that come from the environment.

use std::path::Path;

use clap::{Arg, Command};

use crate::config::{Alias, Project, Setting, Variable};
use crate::diagnostic::{Diagnostic, Result};

const PREFIX: &str = "CROSSCHECK_";

fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty())
}

fn option_name(arg: &Arg) -> String {
    arg.get_id().as_str().replace('_', "-")
}

pub fn standard_name(option: &str) -> String {
    format!("{PREFIX}{}", option.to_uppercase().replace('-', "_"))
}

/// The names of all options of all commands.
pub fn options(command: &Command) -> Vec<String> {
    let commands = command.get_subcommands().chain([command]);
    commands.flat_map(Command::get_arguments).map(option_name).collect()
}

/// Ties each option to its variable, if that is set. An empty variable counts as unset.
pub fn bind(command: Command, aliases: &[Alias]) -> Command {
    let bind = |arg: Arg| {
        let option = option_name(&arg);
        let own = aliases
            .iter()
            .filter(|alias| alias.option.replace('_', "-") == option)
            .map(|alias| alias.env.clone());
        match [standard_name(&option)].into_iter().chain(own).find(|name| is_set(name)) {
            Some(name) => arg.env(name).hide_env(true),
            None => arg,
        }
    };
    command.mut_args(bind).mut_subcommands(|subcommand| subcommand.mut_args(bind))
}

pub fn has_aliases_in_use(project: &Project) -> bool {
    project.aliases.iter().any(|alias| is_set(&alias.env))
}

/// A misspelled variable would otherwise be ignored, and the run would not be the one asked for.
pub fn check(options: &[String], project: &Project) -> Vec<Diagnostic> {
    let unknown = project.aliases.iter().filter(|alias| !options.contains(&alias.option.replace('_', "-")));
    let mut problems: Vec<Diagnostic> = unknown
        .map(|alias| {
            Diagnostic::new(format!("there is no option `{}`", alias.option))
                .suggest(&alias.option, options)
                .at(&alias.place)
        })
        .collect();
    let mut known: Vec<String> = options.iter().map(|option| standard_name(option)).collect();
    known.extend(
        project
            .vars
            .iter()
            .flat_map(|variable| variable.env.clone().into_iter().chain([variable.standard_env()])),
    );
    known.extend(project.aliases.iter().map(|alias| alias.env.clone()));
    for name in std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned()) {
        if let Some(rest) = name.strip_prefix(PREFIX).filter(|_| !known.contains(&name)) {
            let near =
                crate::diagnostic::nearest(rest, known.iter().filter_map(|known| known.strip_prefix(PREFIX)));
            let help = near.map_or("`crosscheck run --help` lists the options".into(), |near| {
                format!("did you mean `{PREFIX}{near}`?")
            });
            problems.push(Diagnostic::new(format!("unknown environment variable `{name}`")).help(help));
        }
    }
    problems
}

/// The environment first, so that the command line wins.
pub fn override_variables(project: &mut Project, arguments: &[String], cwd: &Path) -> Result<()> {
    let from_environment = |variable: &Variable| {
        let name =
            [variable.standard_env()].into_iter().chain(variable.env.clone()).find(|name| is_set(name))?;
        let is_switch = matches!(variable.value, Setting::Flag(_));
        Some((format!("{}={}", variable.name, std::env::var_os(name)?.to_string_lossy()), is_switch))
    };
    let mut all: Vec<(String, bool)> = project.vars.iter().filter_map(from_environment).collect();
    all.extend(arguments.iter().map(|argument| (argument.clone(), true)));
    for (argument, _) in &all {
        let (name, value) = argument.split_once('=').unwrap_or((argument, "true"));
        project.set_variable(name, value, cwd)?;
    }
    // Text from the environment may be a secret.
    project.overrides =
        all.into_iter().filter_map(|(argument, is_shown)| is_shown.then_some(argument)).collect();
    Ok(())
}
