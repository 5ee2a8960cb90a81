//! E-mail addresses as directories and spreadsheets write them.

/// The address in a cell, in lower case, however it is dressed: `Name <a@b>`, `mailto:`, or a
/// guest's `a_b#EXT#@tenant`.
pub fn address(cell: &str) -> Option<String> {
    let lower = cell.replace(is_invisible, "").to_lowercase();
    let is_punctuation = |c: char| c.is_whitespace() || ">;,.'\"".contains(c);
    let in_brackets = lower.rsplit('<').next()?.trim_matches(is_punctuation);
    let bare = in_brackets.trim_start_matches("mailto:");
    let address = match bare.split_once("#ext#@") {
        Some((guest, _tenant)) => {
            let (name, domain) = guest.rsplit_once('_')?;
            format!("{name}@{domain}")
        }
        None => bare.to_owned(),
    };
    is_one_address(&address).then_some(address)
}

/// Marks of direction, joiners and soft hyphens, which come along when text is pasted.
fn is_invisible(c: char) -> bool {
    let marks = [
        '\u{200b}'..='\u{200f}',
        '\u{202a}'..='\u{202e}',
        '\u{2060}'..='\u{2069}',
    ];
    matches!(c, '\u{ad}' | '\u{feff}') || marks.iter().any(|range| range.contains(&c))
}

fn is_one_address(text: &str) -> bool {
    let Some((name, domain)) = text.split_once('@') else {
        return false;
    };
    !name.is_empty()
        && !domain.is_empty()
        && !domain.contains('@')
        && !text.contains(char::is_whitespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_however_they_are_dressed() {
        for cell in [
            "Lee_M@Agency.example",
            "Lee <lee_m@agency.example>",
            "Lee <lee_m@agency.example>; ",
            "\u{200e}lee_m@agency.example;",
            "lee_m_agency.example#EXT#@acme.onmicrosoft.example",
        ] {
            assert_eq!(address(cell).unwrap(), "lee_m@agency.example");
        }
        assert_eq!(address("a@x.example, b@x.example"), None);
    }
}
