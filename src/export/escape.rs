//! Text from outside, made inert for each place that it can end up in.

use serde::Serialize;

use crate::text;

pub fn markdown(text: &str) -> String {
    let text: Vec<char> = text::clean(text).chars().collect();
    let in_word = |at: usize| {
        at > 0
            && [at - 1, at + 1]
                .iter()
                .all(|near| text.get(*near).is_some_and(|c| c.is_alphanumeric()))
    };
    let active = |at: usize, c: char| {
        "\\`*[]<>|&~$".contains(c) || (c == '_' && !in_word(at)) || (at == 0 && "#+-=".contains(c))
    };
    text.iter()
        .enumerate()
        .flat_map(|(at, c)| active(at, *c).then_some('\\').into_iter().chain([*c]))
        .collect()
}

/// A cell that a spreadsheet will not run as a formula. Plain numbers stay numbers.
fn csv_cell(text: &str) -> String {
    let text = text::clean(text);
    let is_number = text.strip_prefix('-').is_some_and(|rest| {
        !rest.is_empty() && rest.chars().all(|c| c.is_ascii_digit() || c == '.')
    });
    if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number {
        format!("'{text}")
    } else {
        text.into_owned()
    }
}

/// JSON that is also safe to print: serde leaves the eight-bit controls and direction marks as they are.
pub fn json(value: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c != '\n' && text::is_unsafe(c) {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)))
        } else {
            safe.push(c)
        }
    }
    safe
}

/// One word of a crontab line, where `%` ends the command.
pub fn cron_word(text: &str) -> String {
    shell_words::quote(&text::clean(text)).replace('%', "\\%")
}

/// The inside of an HCL string, or of a comment, in which nothing is interpolated.
pub fn hcl(text: &str) -> String {
    let spell = |(at, c): (usize, char)| match c {
        '\\' | '"' => format!("\\{c}"),
        '$' | '%' if text[at + 1..].starts_with('{') && !text[..at].ends_with(c) => {
            format!("{c}{c}")
        }
        // Doubling the sign goes wrong where the text already has two.
        '$' | '%' if text[at..].trim_start_matches(c).starts_with('{') => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ if text::is_unsafe(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    text.char_indices().map(spell).collect()
}

/// A line of a chat message that links nothing and pings nobody.
pub fn chat(text: &str) -> String {
    let text = text::clean(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace("](", "] (");
    let starts_word = |at: usize| !text[..at].ends_with(char::is_alphanumeric);
    text.char_indices()
        .map(|(at, c)| {
            if c == '@' && starts_word(at) {
                "@\u{200b}".into()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// A header and rows as CSV that a spreadsheet will not run.
pub fn csv<R: IntoIterator<Item = impl AsRef<str>>>(
    rows: impl IntoIterator<Item = R>,
) -> crate::error::Result<String> {
    let (mut writer, failed) = (
        csv::Writer::from_writer(Vec::new()),
        crate::error::Error::unfinished,
    );
    for row in rows {
        writer
            .write_record(row.into_iter().map(|cell| csv_cell(cell.as_ref())))
            .map_err(|error| failed(error.to_string()))?;
    }
    Ok(String::from_utf8_lossy(
        &writer
            .into_inner()
            .map_err(|error| failed(error.to_string()))?,
    )
    .into_owned())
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
