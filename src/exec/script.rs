//! A task as a shell command that a person can paste.

use bstr::{BString, ByteSlice};

use super::task::{Action, PRIVATE, SCRATCH, SeedContent, Step, Task};
use crate::text;

/// Inputs longer than this make a command that nobody would paste.
const LONGEST_INPUT: usize = 2000;

/// Runs the first `steps` steps in a subshell, in a new private directory.
pub fn render(task: &Task, steps: usize) -> Option<String> {
    let mut lines = vec![r#"T=$(mktemp -d) && mkdir "$T/work" "$T/home" "$T/tmp""#.to_owned()];
    for (index, seed) in task.seeds.iter().enumerate() {
        let path = [SCRATCH.as_bytes(), b"/", &seed.path].concat();
        if let Some((parent, _)) = path.rsplit_once_str("/").filter(|_| seed.path.contains(&b'/')) {
            lines.push(format!("mkdir -p {}", word(parent)));
        }
        // An earlier seed may have put a link to one of the user's files there.
        if index > 0 && matches!(seed.content, SeedContent::Bytes(_)) {
            lines.push(format!("rm -f {}", word(&path)));
        }
        lines.push(match &seed.content {
            SeedContent::Bytes(bytes) => format!("{} > {}", printf(bytes)?, word(&path)),
            SeedContent::Copy(from) if crate::sys::path(from).is_dir() => {
                format!("cp -R {}/. {}", word(from), word(&path))
            }
            SeedContent::Copy(from) => format!("cp {} {}", word(from), word(&path)),
            SeedContent::Link(target) => format!("ln -s {} {}", word(target), word(&path)),
        });
    }
    let base = super::environment::base();
    let mut dir = None;
    for step in task.steps.iter().take(steps) {
        if dir.replace(&step.dir) != Some(&step.dir) {
            lines.push(format!("cd {}", word(&step.dir)));
        }
        lines.push(command(task, step, &base)?);
    }
    Some(format!("({})", lines.join(" &&\n ")))
}

/// The step's command alone, for a person to read.
pub fn summary(step: &Step) -> String {
    let words: Vec<String> = match &step.action {
        Action::Pipelines(line) => vec![line.render(&word)],
        _ => step.argv().iter().map(|item| word(item)).collect(),
    };
    text::brief(words.join(" ").replace("\"$T\"/work", "$TMP").as_bytes(), 400)
}

fn command(task: &Task, step: &Step, base: &[BString]) -> Option<String> {
    let own: Vec<&BString> = step.env.iter().filter(|entry| !base.contains(entry)).collect();
    if let Action::Pipelines(line) = &step.action {
        let exports: String = own.iter().map(|entry| format!("export {}; ", word(entry))).collect();
        let options = if line.pipefail { "set -o pipefail; " } else { "" };
        return Some(format!("({options}{exports}{}) </dev/null", line.render(&word)));
    }
    let Action::Process(process) = &step.action else { return None };
    let mut stdin = Vec::new();
    match &task.batch {
        Some(framing) => framing.request(&process.stdin, &mut stdin),
        None => stdin.extend_from_slice(&process.stdin),
    }
    let mut words = Vec::new();
    if !stdin.is_empty() {
        words.extend([printf(&stdin)?, "|".into()]);
    }
    words.extend((!own.is_empty()).then(|| "env".to_owned()));
    words.extend(own.into_iter().chain(&process.argv).map(|item| word(item)));
    words.extend(process.stdout.iter().map(|file| format!("> {}", word(file))));
    words.extend(stdin.is_empty().then(|| "</dev/null".to_owned()));
    Some(words.join(" "))
}

fn word(bytes: &[u8]) -> String {
    let quote =
        |piece: &[u8]| if piece.is_empty() && !bytes.is_empty() { String::new() } else { text::quote(piece) };
    bytes.split_str(PRIVATE).map(quote).collect::<Vec<_>>().join("\"$T\"")
}

fn printf(bytes: &[u8]) -> Option<String> {
    let pieces: Vec<String> = bytes.split_str(PRIVATE).map(text::printf_format).collect();
    let arguments = " \"$T\"".repeat(pieces.len() - 1);
    (bytes.len() <= LONGEST_INPUT).then(|| format!("printf {}{arguments}", pieces.join("%s")))
}
