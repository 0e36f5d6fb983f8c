//! `extends`: an engine or suite starts as a copy of another.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::document::Document;
use crate::diagnostic::Diagnostic;

/// Ways to say the same thing: stating one drops the others of the parent.
const COMMAND_KEYS: [&str; 3] = ["run", "shell", "steps"];

pub(super) fn expand(top: &mut DeTable, section: &str, document: &Document) {
    let Some(DeValue::Table(members)) = top.get_mut(section).map(Spanned::get_mut) else { return };
    let written = members.clone();
    for (name, member) in members.iter_mut() {
        let DeValue::Table(member) = member.get_mut() else { continue };
        let mut seen = vec![name.get_ref().to_string()];
        let mut next = member.get("extends").cloned();
        while let Some(link) = next.take() {
            let Some(parent_name) = link.get_ref().as_str() else { break };
            let problem = if seen.iter().any(|name| name == parent_name) {
                Diagnostic::new(format!("`{parent_name}` ends up extending itself"))
            } else if let Some(parent) = written.get(parent_name) {
                let Some(parent) = parent.get_ref().as_table() else { break };
                adopt(member, parent);
                seen.push(parent_name.to_owned());
                next = parent.get("extends").cloned();
                continue;
            } else {
                Diagnostic::new(format!("there is no {section} `{parent_name}`"))
                    .suggest(parent_name, written.keys().map(Spanned::get_ref))
            };
            document.report(problem, link.span());
        }
    }
}

fn adopt<'a>(child: &mut DeTable<'a>, parent: &DeTable<'a>) {
    let has_command = COMMAND_KEYS.iter().any(|key| child.contains_key(*key));
    for (key, inherited) in parent {
        let name = key.get_ref().as_ref();
        match (child.get_mut(name).map(Spanned::get_mut), inherited.get_ref()) {
            (None, _) if has_command && COMMAND_KEYS.contains(&name) => {}
            (None, _) => _ = child.insert(key.clone(), inherited.clone()),
            (Some(DeValue::Table(own)), DeValue::Table(entries)) => merge(own, entries),
            (Some(DeValue::Array(own)), DeValue::Array(rules)) if name == "rule" => {
                *own = rules.iter().chain(own.iter()).cloned().collect();
            }
            _ => {}
        }
    }
}

fn merge<'a>(child: &mut DeTable<'a>, parent: &DeTable<'a>) {
    for (key, inherited) in parent {
        match (child.get_mut(key.get_ref().as_ref()).map(Spanned::get_mut), inherited.get_ref()) {
            (None, _) => _ = child.insert(key.clone(), inherited.clone()),
            (Some(DeValue::Table(own)), DeValue::Table(entries)) => merge(own, entries),
            _ => {}
        }
    }
}
