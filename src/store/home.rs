//! Where local files live.

use std::path::{Path, PathBuf};

use etcetera::{AppStrategy, AppStrategyArgs};

use crate::{
    account::AccountId,
    error::{Error, Result},
};

#[derive(Clone, Debug)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
}

/// An id or name as one harmless path component, different for different names.
fn component(name: &str) -> String {
    let spell = |byte: u8| {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-') {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02x}")
        }
    };
    name.bytes().map(spell).collect()
}

impl Home {
    /// `FIVEKEEP_HOME`, or the platform's usual folders.
    pub fn locate() -> Result<Self> {
        if let Some(folder) = std::env::var_os("FIVEKEEP_HOME").filter(|folder| !folder.is_empty())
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

    pub fn profiles(&self) -> PathBuf {
        self.config.join("profiles.toml")
    }

    pub fn cache(&self, profile: &str, what: &str) -> PathBuf {
        self.cache
            .join(component(profile))
            .join(format!("{what}.json"))
    }

    /// The journal, progress and records of one account, which all its profiles share.
    pub fn account(&self, id: &AccountId) -> PathBuf {
        self.data.join("accounts").join(component(id.as_str()))
    }
}
