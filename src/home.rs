//! Where local files live.

use std::env;
use std::path::{Path, PathBuf};

use etcetera::{AppStrategy, AppStrategyArgs};

use crate::account::AccountId;
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Home {
    /// For the profiles.
    config: PathBuf,
    /// For what cannot be read again, such as the journal.
    data: PathBuf,
    /// For what can be thrown away.
    cache: PathBuf,
}

/// An id or name as one harmless path component, different for different names.
pub(super) fn path_component(name: &str) -> String {
    let mut escaped = String::new();
    for byte in name.bytes() {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-') {
            escaped.push(char::from(byte));
        } else {
            escaped += &format!("%{byte:02x}");
        }
    }
    escaped
}

impl Home {
    /// `FIVEKEEP_HOME`, or the platform's usual folders.
    pub fn locate() -> Result<Self> {
        if let Some(folder) = env::var_os("FIVEKEEP_HOME")
            && !folder.is_empty()
        {
            return Ok(Self::at(Path::new(&folder)));
        }
        let app = AppStrategyArgs {
            app_name: "fivekeep".into(),
            ..AppStrategyArgs::default()
        };
        let usual = etcetera::choose_app_strategy(app)
            .map_err(|error| Error::input(error).hint("Set FIVEKEEP_HOME to a folder."))?;
        Ok(Self {
            config: usual.config_dir(),
            data: usual.data_dir(),
            cache: usual.cache_dir(),
        })
    }

    pub fn at(folder: &Path) -> Self {
        Self {
            config: folder.into(),
            data: folder.into(),
            cache: folder.join("cache"),
        }
    }

    /// The folder that holds everything of the demo, and nothing else.
    pub fn demo(&self) -> PathBuf {
        self.data.join("demo")
    }

    pub fn log(&self) -> PathBuf {
        self.cache.join("fivekeep.log")
    }

    pub fn roster_layouts(&self) -> PathBuf {
        self.config.join("roster-layouts.json")
    }

    pub fn profiles(&self) -> PathBuf {
        self.config.join("profiles.toml")
    }

    pub fn cache(&self, profile: &str, what: &str) -> PathBuf {
        self.cache
            .join(path_component(profile))
            .join(format!("{what}.json"))
    }

    /// The journal and progress of one account, which all its profiles share.
    pub fn account(&self, id: &AccountId) -> PathBuf {
        self.data.join("accounts").join(path_component(id.as_str()))
    }
}
