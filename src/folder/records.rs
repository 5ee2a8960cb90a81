//! Records: files that are written once and never edited, under names that no other machine can
//! pick, so that git merges them with no conflict.

use std::path::PathBuf;

use itertools::Itertools;
use jiff::Timestamp;

use super::{AccountFolder, RECORDS};
use crate::error::{Error, Result};
use crate::files;
use crate::home::path_component;

#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum RecordKind {
    /// What the journal says of a run and its tasks.
    Runs,
    /// Each step of an access review, and the sheets that came back.
    Reviews,
    /// For people to read: offboardings, finished reviews, and the pass's reports.
    Documents,
    /// What an administrator saw, for a system key to be compared with.
    Readings,
}

impl RecordKind {
    pub const ALL: [Self; 4] = [Self::Runs, Self::Reviews, Self::Documents, Self::Readings];
}

impl AccountFolder {
    /// Two accounts' policies may share a folder, so each account has its own.
    pub(super) fn shelf(&self, kind: RecordKind) -> PathBuf {
        let account = path_component(self.account.as_str());
        self.path()
            .join(RECORDS)
            .join(account)
            .join(kind.to_string())
    }

    /// `name` says what it is about. The time comes before it, and random digits make it unique.
    pub fn add_record(
        &self,
        kind: RecordKind,
        name: &str,
        contents: impl AsRef<[u8]>,
    ) -> Result<PathBuf> {
        let mut random = [0; 6];
        aws_lc_rs::rand::fill(&mut random).map_err(Error::unfinished)?;
        let time = Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        let path = self
            .shelf(kind)
            .join(format!("{time}-{:02x}-{name}", random.iter().format("")));
        self.write(&path, contents)?;
        Ok(path)
    }

    /// Oldest first.
    pub fn records(&self, kind: RecordKind) -> Result<Vec<PathBuf>> {
        let mut paths = files::list(&self.shelf(kind))?;
        // Such as a file that is still being written, or one that a file manager has left.
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default();
            !name.as_encoded_bytes().starts_with(b".")
        });
        Ok(paths)
    }
}
