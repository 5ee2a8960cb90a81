//! Reading a roster's file, and remembering what was said about its layout.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Session;
use crate::error::Result;
use crate::files;
use crate::roster::{FileReading, KnownLayout, Layout, Roster, read};
use crate::table::values::DayOrder;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    layouts: Vec<KnownLayout>,
}

impl Session {
    fn stored_layouts(&self) -> Result<Stored> {
        Ok(files::read_json(&self.home.roster_layouts(), VERSION)?.unwrap_or_default())
    }

    /// If nothing is `said`, what was said about a file with the same headers holds.
    pub fn read_roster(
        &self,
        path: &Path,
        said: &Layout,
        dates: Option<DayOrder>,
    ) -> Result<Roster> {
        read::read_roster(path, said, &self.stored_layouts()?.layouts, dates)
    }

    pub fn remember_layout(&self, reading: &FileReading) -> Result<()> {
        if reading.layout == Layout::default() {
            return Ok(());
        }
        let mut stored = self.stored_layouts()?;
        stored.layouts.retain(|known| !known.fits(&reading.headers));
        stored.layouts.push(KnownLayout {
            headers: reading.headers.clone(),
            layout: reading.layout.clone(),
        });
        files::write_json(&self.home.roster_layouts(), VERSION, &stored)
    }
}
