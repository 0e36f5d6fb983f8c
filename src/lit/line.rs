//! Parses the part of bash that needs no shell. Whatever is in doubt gives `None`.

use std::iter::Peekable;
use std::str::Chars;

use bstr::{BString, ByteSlice};

use super::literal;
use crate::exec::pipeline::{Builtin, Command, Joint, Line, Not, Pipeline, Redirect, Target};

/// Commands that only a shell has. `mkfifo` is here because opening a FIFO can block.
const SHELL_WORDS: &str = "! . { } [[ alias bg bind break builtin caller case command compgen complete continue \
    coproc declare dirs disown do done elif else enable esac eval exec exit fc fg fi for function getopts hash \
    history if jobs kill let local mapfile mkfifo popd pushd pwd read readarray readonly return select set shift \
    shopt source then time times trap type typeset ulimit umask unalias unset until wait while";
/// A longer pipeline would hold too many processes and descriptors here.
const MOST_COMMANDS: usize = 32;

#[derive(Debug, PartialEq)]
enum Token {
    Word(BString),
    /// With the stream that stands right before it.
    Operator(&'static str, Option<u8>),
}

/// Longest first.
const OPERATORS: [&str; 11] = ["&>>", "&&", "||", "|&", "&>", ">>", ">&", "|", ";", "<", ">"];

pub fn parse(text: &str, pipefail: bool) -> Option<Line> {
    let mut tokens = tokenize(text)?.into_iter().peekable();
    let (mut pipelines, mut joint) = (Vec::new(), Joint::Always);
    while tokens.peek().is_some() || joint != Joint::Always {
        let (commands, next) = pipeline(&mut tokens)?;
        pipelines.push(Pipeline { joint: std::mem::replace(&mut joint, next), commands });
    }
    is_state_certain(&pipelines).then_some(Line { pipelines, pipefail })
}

type Tokens = Peekable<std::vec::IntoIter<Token>>;

/// Also gives what joins the next pipeline to this one.
fn pipeline(tokens: &mut Tokens) -> Option<(Vec<Command>, Joint)> {
    let (mut commands, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
    while commands.len() < MOST_COMMANDS {
        let joint = match tokens.next() {
            Some(Token::Word(word)) => {
                words.push(word);
                continue;
            }
            None | Some(Token::Operator(";", _)) => Some(Joint::Always),
            Some(Token::Operator("&&", _)) => Some(Joint::And),
            Some(Token::Operator("||", _)) => Some(Joint::Or),
            Some(Token::Operator("|", _)) => None,
            Some(Token::Operator("|&", _)) => {
                redirects.push(MERGE);
                None
            }
            Some(Token::Operator(operator, stream)) => {
                let Some(Token::Word(target)) = tokens.next() else { return None };
                redirects.extend(redirection(operator, stream, target)?);
                continue;
            }
        };
        commands.push(command(std::mem::take(&mut words), std::mem::take(&mut redirects))?);
        if let Some(joint) = joint {
            return Some((commands, joint));
        }
    }
    None
}

const MERGE: Redirect = Redirect { stream: 2, target: Target::Stream(1) };

fn redirection(operator: &str, stream: Option<u8>, word: BString) -> Option<Vec<Redirect>> {
    let output = stream.unwrap_or(1);
    let one = |stream, target| vec![Redirect { stream, target }];
    let both = |target| vec![Redirect { stream: 1, target }, MERGE];
    Some(match (operator, stream, word.as_slice()) {
        _ if is_device(&word) => return None,
        ("<", None | Some(0), _) => one(0, Target::Read(word)),
        (_, Some(0 | 3..), _) => return None,
        (">", ..) => one(output, Target::Write(word)),
        (">>", ..) => one(output, Target::Append(word)),
        (">&", _, [digit @ (b'1' | b'2')]) => one(output, Target::Stream(digit - b'0')),
        (">&", None, [first, ..]) if !first.is_ascii_digit() && *first != b'-' => both(Target::Write(word)),
        ("&>", ..) => both(Target::Write(word)),
        ("&>>", ..) => both(Target::Append(word)),
        _ => return None,
    })
}

/// Opened by crosscheck, such a path would mean its own streams and not the command's.
fn is_device(word: &[u8]) -> bool {
    let path = word.rsplit_once_str("=").map_or(word, |(_, value)| value);
    let is_plain = path == b"/dev/null" || path.starts_with(b"/dev/shm/");
    !is_plain && (path.starts_with(b"/dev/") || path.starts_with(b"/proc/"))
}

/// Takes `not` and `env` off the front.
fn command(words: Vec<BString>, redirects: Vec<Redirect>) -> Option<Command> {
    let mut words = words.into_iter().peekable();
    let (mut nots, mut env) = (Vec::new(), Vec::new());
    while let Some(wrapper) = words.next_if(|word| word == "not" || word == "env") {
        if wrapper == "not" {
            nots.push(words.next_if(|word| word == "--crash").map_or(Not::Fails, |_| Not::Crashes));
            continue;
        }
        while words.next_if(|word| word == "-u").is_some() {
            env.push(words.next_if(|name| !name.contains(&b'='))?);
        }
        env.extend(std::iter::from_fn(|| words.next_if(|word| is_assignment(word))));
    }
    let command = Command { nots, env, argv: words.collect(), redirects };
    is_plain(&command).then_some(command)
}

fn is_assignment(word: &[u8]) -> bool {
    let name = word.split_once_str("=").map(|(name, _)| name).unwrap_or_default();
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

fn is_plain(command: &Command) -> bool {
    let Some((program, arguments)) = command.argv.split_first() else { return false };
    let is_bare = command.nots.is_empty() && command.env.is_empty();
    let is_option = |word: &BString| word.starts_with(b"-");
    match command.builtin() {
        Some(Builtin::Cd) => is_bare && matches!(arguments, [dir] if !is_option(dir)),
        Some(Builtin::Export) => is_bare && arguments.iter().all(|word| is_assignment(word)),
        Some(Builtin::FileCheck) => !arguments
            .iter()
            .any(|word| is_device(word) || word.ends_with(b"-help") || word.ends_with(b"-version")),
        Some(Builtin::Count | Builtin::True) => true,
        // Systems differ in which options their own `echo` takes.
        None if program == "echo" => {
            !arguments.first().is_some_and(|first| is_option(first) && first != "-n")
        }
        None => {
            let name = program.split_str("/").next().unwrap_or_default();
            !is_option(program)
                && !name.contains(&b'=')
                && !SHELL_WORDS.split(' ').any(|word| program == word)
        }
    }
}

/// Later lines are planned before this one runs. So if it succeeds, each `cd` and `export` in it
/// must have run and succeeded.
fn is_state_certain(pipelines: &[Pipeline]) -> bool {
    let changes_state = |pipeline: &Pipeline| pipeline.commands.iter().any(Command::changes_state);
    let Some(first) = pipelines.iter().position(changes_state) else { return true };
    pipelines.iter().all(|pipeline| pipeline.joint != Joint::Or)
        && pipelines[first + 1..].iter().all(|pipeline| pipeline.joint == Joint::And)
        && pipelines.iter().all(|pipeline| pipeline.commands.len() == 1 || !changes_state(pipeline))
}

fn tokenize(text: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut rest, mut stream) = (Vec::new(), text, None);
    loop {
        rest = rest.trim_start_matches([' ', '\t']);
        let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        if rest.is_empty() {
            return Some(tokens);
        } else if let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) {
            tokens.push(Token::Operator(operator, stream.take()));
            rest = &rest[operator.len()..];
        } else if digits > 0 && rest[digits..].starts_with(['<', '>']) {
            stream = Some(rest[..digits].parse().ok()?);
            rest = &rest[digits..];
        } else if rest.starts_with(['&', '#', '~']) {
            return None;
        } else {
            tokens.push(Token::Word(word(&mut rest)?));
        }
    }
}

fn word(rest: &mut &str) -> Option<BString> {
    let (mut chars, mut word) = (rest.chars(), Vec::new());
    // What is unquoted, for the expansions that take several characters to recognise.
    let mut bare = String::new();
    while !chars.as_str().starts_with([' ', '\t', '|', '&', ';', '<', '>']) {
        let Some(c) = chars.next() else { break };
        match c {
            '$' | '`' | '(' | ')' | '*' | '?' | '\n' => return None,
            '\\' => literal::push(&mut word, chars.next()?),
            '\'' | '"' => quoted(&mut chars, c, &mut word)?,
            _ => {
                literal::push(&mut word, c);
                bare.push(c);
            }
        }
    }
    *rest = chars.as_str();
    let between = |open, close| bare.split_once(open).and_then(|(_, rest)| rest.rsplit_once(close));
    let is_brace_list =
        between('{', '}').is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."));
    let is_descriptor = bare.starts_with('{') && rest.starts_with(['<', '>']);
    let has_home = bare.contains("=~") || bare.contains(":~");
    (!is_brace_list && !is_descriptor && !has_home && between('[', ']').is_none()).then(|| word.into())
}

/// Reads up to the closing quote.
fn quoted(chars: &mut Chars, quote: char, word: &mut Vec<u8>) -> Option<()> {
    loop {
        match chars.next()? {
            c if c == quote => return Some(()),
            '$' | '`' if quote == '"' => return None,
            '\\' if quote == '"' && chars.as_str().starts_with(['"', '\\', '$', '`']) => {
                literal::push(word, chars.next()?)
            }
            c => literal::push(word, c),
        }
    }
}
