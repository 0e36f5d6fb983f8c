//! Commands, options and environment variables.

use clap::{Arg, Command};

use super::table;

pub const ENVIRONMENT: &[(&str, &str)] = &[
    (
        "CROSSCHECK_VAR_NAME",
        "Overrides the config's variable NAME. A CROSSCHECK_ name that nothing reads is an error.",
    ),
    ("CI", "If it is set and not false, an optional engine or stage that is missing is an error."),
    ("GITHUB_ACTIONS", "If it is true, failures also become annotations."),
    ("GITHUB_STEP_SUMMARY", "On GitHub Actions, the file that a summary of the run is added to."),
    ("GITHUB_WORKSPACE", "The directory that the paths in annotations start from."),
    ("MAKEFLAGS", "Workers take their turns from the jobserver that it names."),
    ("NO_COLOR", "Turns colours off."),
    ("CLICOLOR_FORCE", "Turns colours on, even in a pipe."),
    ("FILECHECK_OPTS", "More options for the filecheck command."),
];

/// An option or an argument, and the commands that take it with this meaning.
pub struct Entry {
    /// Such as `-e, --engine ENGINE`.
    pub usage: String,
    pub help: String,
    pub variable: String,
    pub commands: Vec<String>,
}

impl Entry {
    fn new(arg: &Arg, variable: fn(&str) -> String) -> Self {
        let short = arg.get_short().map(|short| format!("-{short}"));
        let flags: Vec<String> =
            short.into_iter().chain(arg.get_long().map(|long| format!("--{long}"))).collect();
        let takes_value = arg.get_action().takes_values();
        let value = arg.get_value_names().filter(|_| takes_value).unwrap_or_default().join(" ");
        let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
        let choices: Vec<String> =
            arg.get_possible_values().iter().map(|choice| choice.get_name().into()).collect();
        if takes_value && !choices.is_empty() {
            help += &format!(": {}", choices.join(", "));
        }
        let default = arg.get_default_values().first().filter(|_| takes_value);
        help.extend(default.map(|value| format!(" [default: {}]", value.display())));
        Self {
            usage: format!("{} {value}", flags.join(", ")).trim().to_owned(),
            help,
            variable: variable(arg.get_id().as_str()),
            commands: Vec::new(),
        }
    }
}

pub fn entries(command: &Command, variable: fn(&str) -> String) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let named = command.get_subcommands().map(|subcommand| (subcommand.get_name(), subcommand));
    for (name, command) in [("all", command)].into_iter().chain(named) {
        for entry in
            command.get_arguments().filter(|arg| !arg.is_hide_set()).map(|arg| Entry::new(arg, variable))
        {
            let known =
                entries.iter().position(|known| (&known.usage, &known.help) == (&entry.usage, &entry.help));
            let index = known.unwrap_or_else(|| {
                entries.push(entry);
                entries.len() - 1
            });
            entries[index].commands.push(name.to_owned());
        }
    }
    entries
}

/// Each command with its arguments, and what it does.
pub fn commands(command: &Command) -> impl Iterator<Item = (String, String)> {
    command.get_subcommands().map(|command| {
        let usage = command.clone().disable_help_flag(true).render_usage().to_string();
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        (usage.trim_start_matches("Usage: ").to_owned(), about)
    })
}

pub fn markdown(command: Command, variable: fn(&str) -> String) -> String {
    let code = |text: &str| format!("`{text}`");
    let commands =
        table(["Command", "Meaning"], commands(&command).map(|(usage, about)| [code(&usage), about]));
    let option =
        |entry: Entry| [code(&entry.usage), code(&entry.variable), entry.commands.join(", "), entry.help];
    let options = entries(&command, variable).into_iter().map(option);
    let options = table(["Option", "Variable", "Commands", "Meaning"], options);
    let others = ENVIRONMENT.iter().map(|(name, help)| [code(name), (*help).to_owned()]);
    let others = table(["Variable", "Meaning"], others);
    let statuses = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    format!(
        "## Commands\n\n{commands}\n{statuses}\n\n\
         ## Options\n\nThe command line wins over a variable, and an empty variable is unset.\n\n{options}\n\
         ## Other environment variables\n\n{others}"
    )
}
