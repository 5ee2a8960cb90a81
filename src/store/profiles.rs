//! Named profiles: where each account's credentials and policy are. No secret is ever in this file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files;
use crate::home::Home;
use crate::roster::read::directory::settings::Directory;
use crate::warehouse::Location;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// A command that prints `key:secret`.
    pub command: Option<String>,
    /// Whether `login` stored a key in the keyring. Without this the keyring is never asked.
    pub keyring: bool,
    /// The API's address, if it is not Fivetran's usual one.
    pub api_url: Option<String>,
    pub policy: Option<PathBuf>,
    /// The access file.
    pub access: Option<PathBuf>,
    /// A file or folder of exports, used when there is no warehouse.
    pub exports: Option<PathBuf>,
    pub warehouse: Option<Location>,
    pub directory: Option<Directory>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profiles {
    version: u32,
    /// The profile used without `--profile`.
    pub default: Option<String>,
    pub profiles: BTreeMap<String, Profile>,
    /// The console's keys that differ from the usual, by action.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<String, Vec<String>>,
}

impl Profiles {
    pub fn read(home: &Home) -> Result<Self> {
        let path = home.profiles();
        let text = files::read(&path)?.unwrap_or_default();
        let broken = |error: toml::de::Error| Error::input(format!("{}: {error}", path.display()));
        // The version comes first, since a later one may have fields that this one would refuse.
        let table: toml::Table = text.parse().map_err(broken)?;
        let version = table.get("version").and_then(toml::Value::as_integer);
        Error::unless_readable(version.unwrap_or_default().unsigned_abs(), VERSION)
            .map_err(|error| error.about(path.display()))?;
        toml::from_str(&text).map_err(broken)
    }

    pub fn named(home: &Home, name: &str) -> Result<Profile> {
        Ok(Self::read(home)?.profiles.remove(name).unwrap_or_default())
    }

    /// Changes one profile, creating it if need be. The first profile becomes the default.
    pub fn update(home: &Home, name: &str, change: impl FnOnce(&mut Profile)) -> Result<Profile> {
        let mut all = Self::read(home)?;
        let profile = all.profiles.entry(name.to_owned()).or_default();
        change(profile);
        let updated = profile.clone();
        all.default.get_or_insert_with(|| name.to_owned());
        all.version = VERSION;
        let path = home.profiles();
        let text = toml::to_string(&all).map_err(|error| files::cannot_write(&path, error))?;
        files::write(&path, text)?;
        Ok(updated)
    }
}

impl Profile {
    pub fn has_key(&self) -> bool {
        self.command.is_some() || self.keyring
    }
}
