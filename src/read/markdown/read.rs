//! A page's blocks and comments to cases.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use regex::bytes::Regex;

use super::Markdown;
use super::page::{Block, Item, Page};
use super::write::{Body, Home};
use crate::case::{Case, Field, Value};
use crate::diagnostic::{Diagnostic, Result, nearest};
use crate::read::stated::{self, Copied, Match, Target};
use crate::read::{Context, Found, escaped};
use crate::text;

/// `KEY`, `KEY=VALUE`, or a value in either kind of quotes.
static SETTING: LazyLock<Arc<Regex>> = LazyLock::new(|| {
    let pattern = r#"([^\s=,{}]+)(?:=(?:"([^"]*)"|'([^']*)'|([^\s"',{}]*)))?"#;
    Regex::new(pattern).expect("a valid regex").into()
});

/// Text that would end a comment or an info string.
const FORBIDDEN: &[&str] = &["-->", "`"];

/// What a block of expected output would belong to.
#[derive(PartialEq)]
enum Owner {
    Nothing,
    Case,
    /// A block in another language, or one with an error.
    Other,
}

struct Reading<'a> {
    config: &'a Markdown,
    context: &'a Context<'a>,
    page: &'a Page<'a>,
    cases: Vec<Case>,
    /// The programs so far, by number and by name.
    programs: HashMap<String, Arc<BString>>,
    count: usize,
    copied: Copied,
    /// The settings in comments that wait for their block, and their lines.
    comments: Vec<(Range<usize>, usize)>,
    owner: Owner,
}

pub fn page(config: &Markdown, context: &Context, page: &Page, found: &mut Found) {
    let (cases, programs, copied, comments) = Default::default();
    let owner = Owner::Nothing;
    let mut reading = Reading { config, context, page, cases, programs, count: 0, copied, comments, owner };
    for item in page.items.iter().chain([&Item::Heading]) {
        let read = match item {
            Item::Block(block) => reading.block(block).map_err(|problem| problem.at(&page.place(block.line))),
            Item::Comment(range, line) => reading.comment(range.clone(), *line),
            Item::Prose => reading.refuse_comments(),
            Item::Heading => {
                reading.owner = Owner::Nothing;
                reading.refuse_comments()
            }
        };
        found.problems.extend(read.err());
        if reading.copied.is_spent() {
            break;
        }
    }
    found.cases.append(&mut reading.cases);
    let is_read = |lang: &str| config.is_stream(split_lang(lang).0) || config.program_lang(lang).is_some();
    found.problems.extend(page.lost_blocks(is_read));
}

impl Reading<'_> {
    fn comment(&mut self, range: Range<usize>, line: usize) -> Result<()> {
        let (marker, text) = (&self.config.comment, self.page.text[range.clone()].trim_start());
        if let Some(rest) = text.strip_prefix(marker) {
            self.comments.push((range.end - rest.len()..range.end, line));
            return Ok(());
        }
        let word = text.split([' ', '\n', ':']).next().unwrap_or_default();
        let name = marker.trim_end_matches(':');
        if nearest(word, [name]).is_some() && (word == name || text[word.len()..].starts_with(':')) {
            let problem = Diagnostic::new("nothing reads this comment").at(&self.page.place(line));
            return Err(problem.help(format!("did you mean `{marker}`?")));
        }
        Ok(())
    }

    /// A comment is about the block right after it.
    fn refuse_comments(&mut self) -> Result<()> {
        let Some((_, line)) = self.comments.drain(..).next() else { return Ok(()) };
        let langs: Vec<String> = self.config.langs.iter().map(|lang| format!(" `{lang}`")).collect();
        let message = format!("no{} block follows this comment", langs.join(" or"));
        Err(Diagnostic::new(message).at(&self.page.place(line)))
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        let is_listed = self.config.langs.iter().any(|known| known.eq_ignore_ascii_case(&block.lang));
        if !is_listed && self.config.is_stream(split_lang(&block.lang).0) {
            self.refuse_comments()?;
            return self.attach(block);
        }
        let follows_case = std::mem::replace(&mut self.owner, Owner::Other) == Owner::Case;
        if let Some(meant) = self.meant(&block.lang, follows_case).filter(|_| !is_listed) {
            let problem = Diagnostic::new(format!("nothing reads this `{}` block", block.lang));
            return Err(problem.help(format!("did you mean `{meant}`?")));
        }
        let Some(lang) = self.config.program_lang(&block.lang) else { return self.refuse_comments() };
        let case = self.case(block, &lang)?;
        self.cases.push(case);
        self.owner = Owner::Case;
        Ok(())
    }

    /// The language that `lang` is a slip for.
    fn meant(&self, lang: &str, follows_case: bool) -> Option<&str> {
        let (name, lowercase) = (split_lang(lang).0, lang.to_lowercase());
        let streams = [self.config.output_lang(), "stdout", "stderr"];
        let near = nearest(name, streams).filter(|_| follows_case && name.len() > 4);
        let swapped = || self.config.langs.iter().find(|known| is_transposed(&lowercase, known));
        near.or_else(|| swapped().map(String::as_str))
    }

    /// Gives the latest case the stream that `block` holds, and the settings on its fence.
    fn attach(&mut self, block: &Block) -> Result<()> {
        // A language that the suite chose, such as `text`, has other uses too.
        let has_other_uses = self.config.output.as_ref() == Some(&block.lang);
        match self.owner {
            Owner::Case => {}
            Owner::Nothing if !has_other_uses => {
                return Err(Diagnostic::new(format!("this `{}` block follows no program", block.lang)));
            }
            _ => return Ok(()),
        }
        let (name, engine, is_escaped) = split_lang(&block.lang);
        let name = if name == self.config.output_lang() { self.context.suite.main_stream() } else { name };
        let target = Target::find(self.context, &[name, engine].concat())?;
        let text =
            if is_escaped { escaped::read(block.text.as_bytes())? } else { block.text.as_str().into() };
        let slot = Arc::new(Body::new(block, closing(block)?, is_escaped));
        let mut fields = self.settings(block.info.clone(), block.line)?;
        check_own_settings(&fields, 0)?;
        fields.push(target.field(Value::Text(text), self.page.place(block.line + 1), Some(slot)));
        if let Some(case) = self.cases.last_mut() {
            case.fields.append(&mut fields);
        }
        Ok(())
    }

    fn case(&mut self, block: &Block, lang: &str) -> Result<Case> {
        self.count += 1;
        let mut fields = vec![Field::new("lang", Value::Text(lang.into()), self.page.place(block.line))];
        let mut program = Arc::new(BString::from(block.text.as_str()));
        self.programs.insert(self.count.to_string(), program.clone());
        for (range, line) in
            std::mem::take(&mut self.comments).into_iter().chain([(block.info.clone(), block.line)])
        {
            fields.extend(self.settings(range, line)?);
        }
        check_own_settings(&fields, 1)?;
        let text_of = |name: &str| {
            let field = fields.iter().find(|field| &*field.name == name)?;
            if let Value::Text(text) = &field.value { Some((text.to_string(), &field.place)) } else { None }
        };
        if let Some((earlier, place)) = text_of("with") {
            let base = self.earlier(&earlier).map_err(|problem| problem.at(place))?;
            self.copied.add(base.len())?;
            program = Arc::new([&base[..], &program[..]].concat().into());
        }
        let name = text_of("name").map_or(self.count.to_string(), |(name, _)| name);
        let mut case =
            Case::new(format!("{}#{name}", self.context.name(self.page.file)), self.page.place(block.line));
        fields.push(Field::new("source", Value::Text((*program).clone()), self.page.place(block.line + 1)));
        self.programs.extend([self.count.to_string(), name].map(|key| (key, program.clone())));
        case.fields = fields;
        case.home = Some(Arc::new(self.home(block)?));
        Ok(case)
    }

    fn earlier(&self, name: &str) -> Result<Arc<BString>> {
        let program = self.programs.get(name).filter(|_| name != self.count.to_string());
        program.cloned().ok_or_else(|| {
            Diagnostic::new(format!("`with` names `{name}`, which is no earlier block of this page"))
                .help("give the number of a block, counted from 1, or its `name`")
        })
    }

    fn home(&self, block: &Block) -> Result<Home> {
        let suite = self.context.suite;
        let status = suite.field("exit").filter(|_| self.config.patterns.is_empty());
        Ok(Home {
            end: closing(block)?.end,
            prefix: block.prefix.clone(),
            output: (suite.main_stream(), self.config.output_lang().to_owned()),
            status: status.map(|spec| (block.info.end, stated::key_of(spec).to_owned())),
        })
    }

    /// The fields that a comment or an info string states.
    fn settings(&self, range: Range<usize>, line: usize) -> Result<Vec<Field>> {
        let text = self.page.text[range.clone()].trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        let (offset, text, place) =
            (range.end - text.len(), text.trim_end().as_bytes(), self.page.place(line));
        let matched =
            |regex, groups| Match { regex, groups, offset, place: place.clone(), forbidden: FORBIDDEN };
        if text.is_empty() || self.config.patterns.is_empty() {
            let settings = SETTING.captures_iter(text).map(|groups| matched(&SETTING, groups));
            return settings.map(|setting| self.setting(&setting)).collect();
        }
        let found = self.config.patterns.iter().find_map(|regex| Some(matched(regex, regex.captures(text)?)));
        let unknown = || {
            Diagnostic::new(format!("`{}` matches none of the suite's `patterns`", text::brief(text, 80)))
                .at(&place)
        };
        found.ok_or_else(unknown)?.fields(self.context, &[])
    }

    fn setting(&self, setting: &Match) -> Result<Field> {
        let key = setting.groups[1].to_str_lossy();
        if let Some(value) = setting.groups.iter().skip(2).flatten().next() {
            return setting.field(self.context, &key, value);
        }
        let target = Target::find(self.context, &key).map_err(|problem| problem.at(&setting.place))?;
        if !stated::is_flag(target.spec) {
            let problem = Diagnostic::new(format!("`{key}` has no value")).at(&setting.place);
            return Err(problem.help(format!("write `{key}=VALUE`")));
        }
        Ok(target.field(Value::Text("true".into()), setting.place.clone(), None))
    }
}

/// What a stream's block is called, its `[ENGINE]`, and whether its text is escaped.
fn split_lang(lang: &str) -> (&str, &str, bool) {
    let key = lang.strip_suffix(escaped::MARK).unwrap_or(lang);
    let (name, engine) = key.split_at(key.find('[').unwrap_or(key.len()));
    (name, engine, key != lang)
}

/// The reader itself uses `name` and `with`, and would pass over more than `most` of either.
fn check_own_settings(fields: &[Field], most: usize) -> Result<()> {
    for name in ["name", "with"] {
        let mut stated = fields.iter().filter(|field| &*field.name == name).enumerate();
        if let Some((_, field)) = stated.find(|(index, field)| *index >= most || field.engine.is_some()) {
            let message = format!("`{name}` goes on the program's block, once and for all engines");
            return Err(Diagnostic::new(message).at(&field.place));
        }
    }
    Ok(())
}

fn closing(block: &Block) -> Result<Range<usize>> {
    block.closing.clone().ok_or_else(|| Diagnostic::new("this block is never closed"))
}

/// Many languages are one letter apart, so only swapped letters count as a slip.
fn is_transposed(word: &str, known: &str) -> bool {
    word.len() > 2 && strsim::osa_distance(word, known) == 1 && strsim::levenshtein(word, known) == 2
}
