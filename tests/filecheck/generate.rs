//! Makes a check file that describes an input, and then damages either.

use fastrand::Rng;

#[derive(Debug)]
pub struct Trial {
    pub args: Vec<String>,
    pub checks: Vec<u8>,
    pub input: Vec<u8>,
}

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "add", "ADD", "load", "ret", "i32", "a", "ab", "abab", "b", "%x", "%x.1", "%y", "@f(", ")", ",",
    "=", "[4", "x]", "{", "}", "a|b", "*", "é", "r1", "r12", "CHECK", "0", "1", "2", "3", "10",
    "007", "-5", "ff", "0x1f", "1F", "18446744073709551616",
];

#[rustfmt::skip]
const REGEXES: &[&str] = &[
    ".*", ".+", "[^ ]+", "[^,]*", ".*[^ ]", "(.*)", "[[:graph:]]+", "[^[:space:]]+",
    "(a|ab|[^ ])+", "(.|[[:space:]])*", "a|ab|.+", "(..)*.?", "(%|@)?.*", ".{1,30}",
];

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "a", "b", "a", "b", "ab", "A", " ", ".", "[ab]", "[^a]", "[a-c]", "[]a]", "[a-]", "^", "$",
    "[[:space:]]", "[[:alpha:]]", "[[:upper:]]", "([[:<:]]a)", "(b[[:>:]].)",
    "\\.", "\\a", "()",
];

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    " ", "\t", "\n", "\r\n", "\r", "\n\n", ":", "-", "_", "[[", "]]", "{{", "}}", "[", "]", "{", "}",
    "(", ")", "#", "$", "@", "^", "*", "+", "?", "|", "\\", ",", ".", "%", "0", "1", "a", "x", "X",
    "==", "-NOT", "-NEXT", "{LITERAL}", "COM:", "RUN:", "CHECK:", "CHECK", "\0",
];

#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "--strict-whitespace", "--match-full-lines", "-ignore-case", "--enable-var-scope",
    "--allow-empty", "--allow-deprecated-dag-overlap", "--allow-unused-prefixes",
    "--implicit-check-not=load", "--implicit-check-not={{r[0-9]$}}", "--comment-prefixes=RUN",
    "-DX=ab", "-D$G=%x", "-D#N=2", "-D#%x,H=15+0x10",
];

pub fn trial(seed: u64) -> Trial {
    let rng = Rng::with_seed(seed);
    let mut maker = Maker { rng, texts: Vec::new(), numbers: Vec::new(), fresh: 0 };
    let mut trial = if maker.chance(30) { maker.regex_trial() } else { maker.listing_trial() };
    for option in OPTIONS {
        if maker.chance(5) {
            trial.args.push(option.to_string());
        }
    }
    while maker.chance(25) {
        maker.damage(&mut trial.checks);
    }
    while maker.chance(25) {
        maker.damage(&mut trial.input);
    }
    trial
}

struct Maker {
    rng: Rng,
    texts: Vec<(&'static str, &'static str)>,
    numbers: Vec<(&'static str, i128)>,
    /// How many of `numbers` the current directive has defined, and so cannot use.
    fresh: usize,
}

impl Maker {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    /// Where a match ends and what it captures decide whether the later directives hold.
    fn regex_trial(&mut self) -> Trial {
        let mut checks = String::from("CHECK: ");
        checks += &match self.rng.u8(..5) {
            0 => format!("[[X:{}]]", self.regex(2)),
            1 => format!("{{{{{}}}}}[[X:{}]]", self.regex(1), self.regex(1)),
            2 => format!("[[X:{}]]{{{{{}}}}}", self.regex(1), self.regex(1)),
            3 => format!("[[X:{}]][[Y:{}]]", self.regex(1), self.regex(1)),
            // Not the last regex: LLVM can hang on a reference to a counted repetition.
            _ => format!(
                "[[X:{}]]{}[[X]]",
                self.pick(&REGEXES[..REGEXES.len() - 1]),
                self.pick(&["", " ", "{{.*}}"])
            ),
        };
        checks += self.pick(&["\n", "\n", "\nCHECK-SAME: {{[ab]|$}}\n", "\nCHECK-NOT: ba\n"]);
        checks += self.pick(&["CHECK: <[[X]]>\n", "CHECK: <[[X]]>\n", "CHECK-NOT: <[[X]]>\n"]);
        let length = self.rng.usize(1..10);
        let text: String = (0..length).map(|_| self.pick(b"aaaabbbA \n") as char).collect();
        let mut input = format!("{text}\n");
        for start in 0..length {
            for end in start..=length {
                if self.chance(60) {
                    input += &format!("<{}>", &text[start..end]);
                }
            }
        }
        Trial { args: Vec::new(), checks: checks.into(), input: input.into() }
    }

    fn regex(&mut self, depth: u8) -> String {
        let mut regex = String::new();
        for _ in 0..self.rng.u8(1..3) {
            if depth > 0 && self.chance(30) {
                regex += &format!("({})", self.regex(depth - 1));
            } else {
                regex += self.pick(ATOMS);
            }
            regex += self.pick(&["", "", "", "*", "+", "?", "{1,2}a?", "{0,2}b*"]);
        }
        if self.chance(25) { format!("{regex}|{}", self.regex(depth)) } else { regex }
    }

    fn listing_trial(&mut self) -> Trial {
        let two = self.chance(15);
        let prefixes: &[&str] = if two { &["CHECK", "CHECK-B"] } else { &["CHECK"] };
        let (mut checks, mut input) = (Vec::<String>::new(), String::new());
        let mut adjacent = false;
        for _ in 0..self.rng.u8(1..9) {
            let words: Vec<_> = (0..self.rng.u8(1..5)).map(|_| self.pick(WORDS)).collect();
            let line = self.pick(&["", "", "  ", "\t"]).to_string() + &words.join(" ") + "\n";
            input += &line;
            let head = format!("{}{}", self.pick(&["; ", "// ", "#", ""]), self.pick(prefixes));
            let number = checks.len() + 1;
            match self.rng.u8(..14) {
                0 => {
                    adjacent = false;
                    continue;
                }
                1 => checks.push(format!("{head}-LABEL: {}", words.join(" "))),
                2 => checks.push(format!("{head}{{LITERAL}}: {}", words.join("  "))),
                3 => {
                    input += &line.repeat(2);
                    let count = self.rng.u8(2..5);
                    checks.push(format!("{head}-COUNT-{count}: {}", self.pattern(&words, number)));
                }
                4..=6 => {
                    let directive = format!("{head}-DAG: {}", self.pattern(&words, number));
                    let swap = checks.last().is_some_and(|last| last.contains("-DAG"));
                    checks.insert(checks.len() - usize::from(swap), directive);
                }
                7 if words.len() > 1 => {
                    checks.push(format!("{head}: {}", self.pattern(&words[..1], number)));
                    checks.push(format!("{head}-SAME: {}", self.pattern(&words[1..], number + 1)));
                }
                8..=11 if adjacent => {
                    checks.push(format!("{head}-NEXT: {}", self.pattern(&words, number)));
                }
                _ => checks.push(format!("{head}: {}", self.pattern(&words, number))),
            }
            adjacent = checks.last().is_some_and(|last| !last.contains("-DAG"));
            match self.rng.u8(..14) {
                0 if adjacent => {
                    input += "\n";
                    checks.push(format!("{head}-EMPTY:"));
                }
                1 | 2 => checks.push(format!("{head}-NOT: {}", self.pick(WORDS))),
                3 => checks.push(format!("COM: {head}: absent")),
                _ => {}
            }
        }
        let args = two.then(|| "--check-prefixes=CHECK,CHECK-B".into()).into_iter().collect();
        Trial { args, checks: (checks.join("\n") + "\n").into(), input: input.into() }
    }

    fn pattern(&mut self, words: &[&'static str], line: usize) -> String {
        self.fresh = 0;
        let parts: Vec<_> = words.iter().map(|word| self.part(word, line)).collect();
        parts.join(" ")
    }

    fn part(&mut self, word: &'static str, line: usize) -> String {
        let (format, value) = match word {
            "007" => ("%.3u,", Some(7)),
            "-5" => ("%d,", Some(-5)),
            "ff" => ("%x,", Some(255)),
            "0x1f" => ("%#.2x,", Some(31)),
            "1F" => ("%X, ", Some(31)),
            _ => ("", word.parse().ok()),
        };
        if let Some(value) = value.filter(|_| self.chance(80)) {
            return self.number(format, value, line as i128);
        }
        let known = self.texts.iter().find(|(_, text)| *text == word).copied();
        match (known, self.rng.u8(..8)) {
            (Some((name, _)), 0..=5) => format!("[[{name}]]"),
            (_, 0) => format!("{{{{{}}}}}", self.pick(REGEXES)),
            (_, 1 | 2) => {
                let name = self.pick(&["X", "Y", "$G", "_z1"]);
                self.texts.retain(|(other, _)| *other != name);
                self.texts.push((name, word));
                format!("[[{name}:{}]]", self.pick(&REGEXES[..8]))
            }
            _ => word.into(),
        }
    }

    fn number(&mut self, format: &str, value: i128, line: i128) -> String {
        let usable = self.numbers.len().saturating_sub(self.fresh);
        let (base, from) = match usable {
            0 => ("@LINE", line),
            _ => self.numbers[self.rng.usize(..usable)],
        };
        let gap = value - from;
        let expression = match self.rng.u8(..10) {
            0 if format.is_empty() => return format!("[[@LINE{:+}]]", value - line),
            1 => format!("{base}{gap:+}"),
            2 => format!(" == add({base}, {gap}) "),
            3 => format!("sub(max({base},{base}-1),({} + 0b0))", -gap),
            4 => format!("div(mul({base} + {gap}, -0x3), min(-3, 010))"),
            _ => String::new(),
        };
        if self.chance(30) {
            return format!("[[#{format}{expression}]]");
        }
        let name = self.pick(&["N", "M", "$K", "H", "P", "Q"]);
        self.numbers.retain(|(other, _)| *other != name);
        self.numbers.push((name, value));
        self.fresh += 1;
        format!("[[#{format}{name}:{expression}]]")
    }

    fn damage(&mut self, text: &mut Vec<u8>) {
        let at = self.rng.usize(..=text.len());
        let mut lines: Vec<_> = text.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect();
        let (one, other) = (self.rng.usize(..lines.len()), self.rng.usize(..lines.len()));
        match self.rng.u8(..10) {
            0..=3 => return drop(text.splice(at..at, self.pick(SPLINTERS).bytes())),
            4 | 5 => return drop(text.drain(at..text.len().min(at + self.rng.usize(1..3)))),
            6 => lines.swap(one, other),
            7 => lines.insert(one, lines[other].clone()),
            8 => drop(lines.remove(one)),
            _ => lines.iter_mut().for_each(|line| line.push(b'\r')),
        }
        *text = lines.join(&b'\n');
    }
}
