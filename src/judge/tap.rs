//! The Test Anything Protocol, as a self-checking program prints it.

use bstr::ByteSlice;

use super::Part;
use crate::text;

/// The parts, and what is wrong with them. Indented subtests are summed up by their parent's line.
pub fn read(output: &[u8]) -> (Vec<Part>, Vec<String>) {
    let (mut parts, mut problems, mut plans) = (Vec::new(), Vec::new(), Vec::new());
    let mut checked = 0;
    for line in output.lines().map(text::visible) {
        let point =
            |word: &str| line.strip_prefix(word).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        if let Some((ok, rest)) =
            point("ok").map(|rest| (true, rest)).or(point("not ok").map(|rest| (false, rest)))
        {
            let (title, directive) = rest.split_once(" #").unwrap_or((rest, ""));
            let directive = directive.trim().to_uppercase();
            let (number, name) =
                title.trim().split_at(title.trim().bytes().take_while(u8::is_ascii_digit).count());
            if !number.is_empty() && number.parse() != Ok(parts.len() + 1) {
                problems.push(format!("part {number} is out of order"));
            }
            if !ok && !directive.starts_with("TODO") {
                problems.push(line.clone());
            }
            checked += usize::from(!directive.starts_with("SKIP"));
            parts.push(Part { name: name.trim_start_matches([' ', '-']).to_owned(), ok });
        } else if let Some(plan) = line.strip_prefix("1..") {
            plans.push(plan.split([' ', '#']).next().and_then(|count| count.parse::<usize>().ok()));
        } else if line.to_lowercase().starts_with("bail out!") {
            problems.push(line);
        }
    }
    problems.extend(match plans[..] {
        [Some(planned)] if planned != parts.len() => {
            Some(format!("{planned} parts were planned, and {} reported", parts.len()))
        }
        [Some(_)] => (checked == 0).then(|| "no part was checked".to_owned()),
        _ => Some("expected one TAP plan, such as `1..3`".to_owned()),
    });
    (parts, problems)
}
