//! Editing a list of addresses, so that each comment stays with its address.
//!
//! TOML's tree hangs a comment at the end of a line on the next value, so the list is taken apart
//! and laid out afresh.

use toml_edit::{Array, RawString, Value};

/// A longer list gets a line for each address.
const WIDEST_ON_ONE_LINE: usize = 80;
const INDENT: &str = "\n    ";

#[derive(Default)]
struct Line {
    /// Empty for the lines of the two brackets.
    address: String,
    above: Vec<String>,
    beside: String,
}

/// Keeps the addresses that pass `keep`, and adds `new` ones in order. A list that this does not
/// change is left as it is written.
pub fn edit(array: &mut Array, keep: impl Fn(&str) -> bool, new: Vec<String>) {
    if new.is_empty() && array.iter().filter_map(Value::as_str).all(&keep) {
        return;
    }
    let mut lines = take_apart(array);
    let closing = lines.pop().unwrap_or_default();
    let opening = lines.remove(0);
    lines.retain(|line| keep(&line.address));
    for address in new {
        let position = lines.partition_point(|line| line.address < address);
        lines.insert(
            position,
            Line {
                address,
                ..Line::default()
            },
        );
    }
    lay_out(array, &opening, &lines, &closing);
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

/// The opening bracket's line, one for each address, and the closing bracket's.
fn take_apart(array: &Array) -> Vec<Line> {
    let mut lines = vec![Line::default()];
    let mut gap = String::new();
    for value in array {
        gap += raw(value.decor().prefix());
        add_line(&mut lines, &gap, value.as_str().unwrap_or_default());
        gap = raw(value.decor().suffix()).to_owned();
    }
    gap += raw(Some(array.trailing()));
    add_line(&mut lines, &gap, "");
    lines
}

/// `gap` is the space and the comments between the last line's address and this one.
fn add_line(lines: &mut Vec<Line>, gap: &str, address: &str) {
    let mut comments = gap.lines().map(str::trim);
    if let Some(last) = lines.last_mut() {
        last.beside = comments.next().unwrap_or_default().to_owned();
    }
    lines.push(Line {
        address: address.to_owned(),
        above: comments
            .filter(|comment| !comment.is_empty())
            .map(str::to_owned)
            .collect(),
        beside: String::new(),
    });
}

fn comments_between(before: &Line, after: &Line) -> String {
    let mut text = String::new();
    if !before.beside.is_empty() {
        text += &format!(" {}", before.beside);
    }
    for comment in &after.above {
        text += &format!("{INDENT}{comment}");
    }
    text
}

fn lay_out(array: &mut Array, opening: &Line, lines: &[Line], closing: &Line) {
    let mut all = lines.iter().chain([opening, closing]);
    let has_comments = all.any(|line| !line.above.is_empty() || !line.beside.is_empty());
    let width: usize = lines.iter().map(|line| line.address.len() + 4).sum();
    array.clear();
    if !has_comments && width <= WIDEST_ON_ONE_LINE {
        array.extend(lines.iter().map(|line| line.address.as_str()));
        array.fmt();
        return;
    }
    let mut previous = opening;
    for line in lines {
        let prefix = comments_between(previous, line) + INDENT;
        array.push_formatted(Value::from(&line.address).decorated(prefix, ""));
        previous = line;
    }
    array.set_trailing_comma(true);
    array.set_trailing(comments_between(previous, closing) + "\n");
}
