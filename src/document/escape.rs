//! Text from outside, made inert for each place that it can end up in.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::text;

/// One line in which nothing is markup.
pub fn markdown(raw: &str) -> String {
    let line = text::clean(raw);
    let mut escaped = String::with_capacity(line.len());
    for (offset, c) in line.char_indices() {
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => true,
            '#' | '+' | '-' | '=' => offset == 0,
            // Inside a word, as in finance_prod, it starts no emphasis.
            '_' => {
                !line[..offset].ends_with(char::is_alphanumeric)
                    || !line[offset + 1..].starts_with(char::is_alphanumeric)
            }
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A cell that a spreadsheet will not run as a formula. Plain numbers stay numbers.
fn csv_cell(raw: &str) -> String {
    let cell = text::clean(raw);
    if cell.trim_start().starts_with(['=', '+', '-', '@']) && !is_negative_number(&cell) {
        format!("'{cell}")
    } else {
        cell.into_owned()
    }
}

fn is_negative_number(cell: &str) -> bool {
    let Some(digits) = cell.strip_prefix('-') else {
        return false;
    };
    !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// `\u001b`, as both JSON and HCL spell it.
fn unicode_escape(c: char) -> String {
    format!("\\u{:04x}", u32::from(c))
}

/// JSON that is also safe to print: serde leaves the eight-bit controls and direction marks as they
/// are.
pub fn json(value: &impl Serialize) -> String {
    let raw = serde_json::to_string_pretty(value).unwrap_or_default();
    let mut escaped = String::with_capacity(raw.len());
    for c in raw.chars() {
        if c != '\n' && text::is_unsafe(c) {
            escaped.push_str(&unicode_escape(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// One word of a crontab line, where `%` ends the command.
pub fn cron_word(raw: &str) -> String {
    shell_words::quote(&text::clean(raw)).replace('%', "\\%")
}

/// The inside of an HCL string, or of a comment, in which nothing is interpolated.
pub fn hcl(raw: &str) -> String {
    let mut escaped = String::with_capacity(raw.len());
    for (offset, c) in raw.char_indices() {
        let before = &raw[..offset];
        let after = &raw[offset + c.len_utf8()..];
        match c {
            '\\' | '"' => escaped.extend(['\\', c]),
            '$' | '%' if after.starts_with('{') && !before.ends_with(c) => escaped.extend([c, c]),
            // Doubling the sign goes wrong where the text already has two.
            '$' | '%' if after.trim_start_matches(c).starts_with('{') => {
                escaped.push_str(&unicode_escape(c));
            }
            _ if text::is_unsafe(c) => escaped.push_str(&unicode_escape(c)),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A line of a chat message that links nothing and pings nobody.
pub fn chat(raw: &str) -> String {
    const ZERO_WIDTH_SPACE: char = '\u{200b}';
    let line = text::clean(raw)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace("](", "] (");
    let mut escaped = String::with_capacity(line.len());
    for (offset, c) in line.char_indices() {
        escaped.push(c);
        let starts_mention = c == '@' && !line[..offset].ends_with(char::is_alphanumeric);
        if starts_mention {
            escaped.push(ZERO_WIDTH_SPACE);
        }
    }
    escaped
}

/// A header and rows as CSV that a spreadsheet will not run.
pub fn csv<R: IntoIterator<Item = impl AsRef<str>>>(
    rows: impl IntoIterator<Item = R>,
) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        let cells = row.into_iter().map(|cell| csv_cell(cell.as_ref()));
        writer.write_record(cells).map_err(Error::unfinished)?;
    }
    let bytes = writer.into_inner().map_err(Error::unfinished)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        assert_eq!(
            markdown("[x](http://e.example) <b> a|b finance_prod _i_\n# h"),
            "\\[x\\](http://e.example) \\<b\\> a\\|b finance_prod \\_i\\_ # h"
        );
        assert_eq!(
            ["=1+1", " @cmd", "-2+3", "-2.50", "a=b"].map(csv_cell),
            ["'=1+1", "' @cmd", "'-2+3", "-2.50", "a=b"]
        );
        assert_eq!(json(&"a\u{9b}\u{1b}"), r#""a\u009b\u001b""#);
        assert_eq!(cron_word("50% $(x)"), "'50\\% $(x)'");
    }
}
