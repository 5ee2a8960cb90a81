//! Choosing, remembering and connecting to a profile's warehouse or exported files.

use std::path::Path;

use secrecy::SecretString;

use super::{Dataset, SECRET_VARIABLE, run_blocking};
use crate::account::Account;
use crate::app::Session;
use crate::error::{Error, Result};
use crate::files;
use crate::store::keyring::Slot;
use crate::store::{Profiles, credentials};
use crate::table::Exports;
use crate::table::values::DayOrder;
use crate::warehouse::{Dialect, Location, Warehouse};

/// The environment, else the command, else the keyring.
pub async fn find_secret(
    variable: &str,
    command: Option<&str>,
    slot: Option<Slot>,
) -> Result<Option<SecretString>> {
    if let Some(secret) = credentials::variable(variable) {
        return Ok(Some(secret));
    }
    if let Some(command) = command {
        return credentials::fetch_quietly(command).await.map(Some);
    }
    match slot {
        Some(slot) => run_blocking(move || slot.read()).await,
        None => Ok(None),
    }
}

impl Session {
    pub fn has_data_source(&self) -> bool {
        self.profile.warehouse.is_some() || self.profile.exports.is_some()
    }

    /// Uses these files in place of the profile's source, for this run.
    pub fn use_exports(&mut self, path: Option<&Path>, dates: Option<DayOrder>) {
        if let Some(path) = path {
            self.profile.exports = Some(path.into());
            self.profile.warehouse = None;
        }
        self.dates = dates;
    }

    pub(super) fn exports(&self) -> Option<Exports> {
        Some(Exports {
            path: self.profile.exports.clone()?,
            dates: self.dates,
        })
    }

    /// Has the profile remember where its exports are.
    pub fn keep_exports(&self, path: &Path) -> Result<()> {
        let absolute =
            std::path::absolute(path).map_err(|error| files::cannot_read(path, error))?;
        Profiles::update(&self.home, &self.name, |profile| {
            profile.exports = Some(absolute);
        })?;
        Ok(())
    }

    /// Where the tables are, for writing SQL that someone else will run.
    pub fn warehouse_or_guess(&self, account: &Account) -> Location {
        match &self.profile.warehouse {
            Some(location) => location.clone(),
            None => Location::guess(account),
        }
    }

    pub async fn warehouse_secret(&self, location: &Location) -> Result<Option<SecretString>> {
        let slot = location.keyring.then(|| Slot::warehouse(&self.name));
        find_secret(SECRET_VARIABLE, location.command.as_deref(), slot).await
    }

    pub(in crate::app) async fn connect_warehouse(&self, location: &Location) -> Result<Warehouse> {
        let secret = match self.warehouse_secret(location).await? {
            Some(secret) => secret,
            // Postgres may let someone in without a password.
            None if location.kind == Dialect::Postgres => SecretString::default(),
            None => {
                let message = format!("there is no credential for {}", location.describe());
                let hint = format!("Set {SECRET_VARIABLE}, or run `fivekeep warehouse`.");
                return Err(Error::input(message).hint(hint));
            }
        };
        Warehouse::connect(location, secret).await
    }

    /// What the profile says, or else the Platform connection, if that is of the kind asked for.
    pub fn known_location(&self, account: &Account, kind: Option<Dialect>) -> Result<Location> {
        let is_wanted = |location: &Location| kind.is_none_or(|kind| kind == location.kind);
        if let Some(location) = &self.profile.warehouse
            && is_wanted(location)
        {
            return Ok(location.clone());
        }
        let guess = Location::guess(account);
        if let Some((_, destination)) = Location::connector(account)
            && Dialect::of(destination).is_some()
            && is_wanted(&guess)
        {
            return Ok(guess);
        }
        let Some(kind) = kind else {
            let message = "there is no Platform Connector in a supported warehouse to go by";
            let hint = "Name the kind, as in: fivekeep warehouse snowflake";
            return Err(Error::input(message).hint(hint));
        };
        Ok(Location {
            kind,
            schema: guess.schema,
            ..Location::default()
        })
    }

    /// Stores nothing until the tables have been read. Gives which of them can be.
    pub async fn keep_warehouse(&self, location: Location, secret: SecretString) -> Result<String> {
        let warehouse = Warehouse::connect(&location, secret.clone()).await?;
        let readable = warehouse.test().await?;
        if location.keyring {
            Slot::warehouse(&self.name).write(&secret)?;
        } else {
            self.forget_warehouse()?;
        }
        Profiles::update(&self.home, &self.name, |profile| {
            profile.warehouse = Some(location);
        })?;
        Ok(readable)
    }

    /// Removes the warehouse from the profile, with its credential and its cached answers.
    pub fn forget_warehouse(&self) -> Result<()> {
        self.delete_warehouse_secret()?;
        for dataset in Dataset::ALL {
            files::remove(&self.home.cache(&self.name, dataset.cache_name()))?;
        }
        Profiles::update(&self.home, &self.name, |profile| profile.warehouse = None)?;
        Ok(())
    }

    /// Asks the keyring only if the profile says that the credential is there.
    pub(in crate::app) fn delete_warehouse_secret(&self) -> Result<()> {
        if let Some(location) = &self.profile.warehouse
            && location.keyring
        {
            Slot::warehouse(&self.name).delete()?;
        }
        Ok(())
    }
}
