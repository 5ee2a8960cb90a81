//! Files that fivekeep writes for people to keep, and that they may go on to edit. Each ends with a
//! comment that holds a digest of the rest, so that any machine can tell whether someone has.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::secret::digest;

const MARK: &str = "If you edit this file, fivekeep will not overwrite it:";

/// Where a generated text is to go, and the text with its last line.
pub struct Generated {
    pub path: PathBuf,
    pub text: String,
    /// The file that was asked for, if someone has changed it. `path` is then beside it.
    pub edited: Option<PathBuf>,
}

/// Git may have changed the line ends, and an editor the space at the end.
fn digest_of(body: &str) -> String {
    digest(body.replace('\r', "").trim_end())
}

fn sealed(path: &Path, body: &str) -> String {
    let words = format!("{MARK} {}", digest_of(body));
    let comment = match path.extension().and_then(|extension| extension.to_str()) {
        Some("md") => format!("<!-- {words} -->"),
        Some("sql") => format!("-- {words}"),
        _ => format!("# {words}"),
    };
    format!("{}\n\n{comment}\n", body.trim_end())
}

/// Whether nothing that a person wrote is lost if `body` takes its place.
fn is_replaceable(path: &Path, body: &str) -> Result<bool> {
    let Some(text) = super::read(path)? else {
        return Ok(true);
    };
    let (rest, last_line) = text.trim_end().rsplit_once('\n').unwrap_or_default();
    let is_untouched = last_line.contains(&format!("{MARK} {}", digest_of(rest)));
    Ok(is_untouched || digest_of(&text) == digest_of(body))
}

impl Generated {
    pub fn at(wanted: &Path, body: &str) -> Result<Self> {
        let mut path = wanted.to_owned();
        while !is_replaceable(&path, body)? {
            path.as_mut_os_string().push(".new");
        }
        Ok(Self {
            text: sealed(wanted, body),
            edited: (path != wanted).then(|| wanted.to_owned()),
            path,
        })
    }

    pub fn warning(&self) -> Option<String> {
        let edited = self.edited.as_ref()?.display();
        let beside = self.path.display();
        Some(format!(
            "{edited} has been edited, and stays as it is. The new text is in {beside}"
        ))
    }
}
