//! The profile's identity provider: keeping its settings, reading it, and what that settles.

use jiff::Timestamp;
use secrecy::SecretString;

use super::Session;
use super::data::find_secret;
use crate::account::Account;
use crate::error::{Error, Result};
use crate::log::OrLog;
use crate::plan::TaskKind;
use crate::roster::read::directory::settings::Directory;
use crate::roster::{Roster, RosterRow, Status, read};
use crate::store::journal::JournalEntry;
use crate::store::keyring::Slot;
use crate::store::{Profiles, Run};
use crate::text;

pub const DIRECTORY_VARIABLE: &str = "FIVEKEEP_DIRECTORY_SECRET";

/// The open tasks to unassign someone, by their position, each with that person's address.
fn unassignments(run: &Run) -> Vec<(usize, String)> {
    let mut open = Vec::new();
    for (position, task) in run.open_tasks() {
        if let TaskKind::UnassignInIdp(id) = &task.kind
            && let Some(leaver) = run.leavers().find(|leaver| leaver.user.id == *id)
        {
            open.push((position, leaver.user.email.to_lowercase()));
        }
    }
    open
}

/// Why someone can no longer sign in to Fivetran, if the directory shows that.
fn why_shut_out(person: &RosterRow) -> Option<&str> {
    match &person.status {
        Status::Gone(words) => Some(words),
        _ if person.is_assigned == Some(false) => Some("not assigned to the application"),
        _ => None,
    }
}

impl Session {
    pub fn has_directory(&self) -> bool {
        self.profile.directory.is_some() && !self.options.offline
    }

    pub async fn directory_secret(&self, settings: &Directory) -> Result<Option<SecretString>> {
        if let Some((own, token)) = &self.demo_directory
            && own == settings
        {
            return Ok(Some(token.clone()));
        }
        let slot = settings.keyring.then(|| Slot::directory(&self.name));
        find_secret(DIRECTORY_VARIABLE, settings.command.as_deref(), slot).await
    }

    /// Reads it afresh, with the groups that are named as the account's teams.
    pub async fn read_directory(&self, account: &Account) -> Result<Roster> {
        let Some(settings) = &self.profile.directory else {
            let hint =
                "`fivekeep directory okta|entra|google` sets one up. A roster can also be a file.";
            return Err(
                Error::input(format!("the profile {} has no directory", self.name)).hint(hint),
            );
        };
        if self.options.offline {
            return Err(Error::input(
                "the directory is not cached, so --offline rules it out",
            ));
        }
        let Some(secret) = self.directory_secret(settings).await? else {
            let error = Error::input(format!(
                "there is no credential for {}",
                settings.provider.name()
            ));
            return Err(error.hint(format!(
                "Set {DIRECTORY_VARIABLE}, or run `fivekeep directory`."
            )));
        };
        let teams: Vec<_> = account
            .teams
            .values()
            .map(|team| team.name.clone())
            .collect();
        let roster = read::read_directory(settings, &secret, &teams).await?;
        // Another fivekeep may hold the journal. Its tasks can wait for the next read.
        self.settle_unassignments(account, &roster)
            .or_log("the directory's tasks were not closed");
        Ok(roster)
    }

    pub fn awaits_unassignment(&self, account: &Account) -> Result<bool> {
        Ok(self
            .history(&account.id)?
            .runs
            .iter()
            .any(|run| !unassignments(run).is_empty()))
    }

    /// Someone whom the directory does not list may be there under another address, so their task
    /// stays open.
    fn settle_unassignments(&self, account: &Account, roster: &Roster) -> Result<()> {
        if !self.awaits_unassignment(account)? {
            return Ok(());
        }
        let people = roster.entries_by_address(text::day(Timestamp::now()));
        let mut journal = self.open_journal(account)?;
        let mut closings = Vec::new();
        for run in &journal.history.runs {
            for (task, address) in unassignments(run) {
                if let Some(why) = people
                    .get(address.as_str())
                    .and_then(|person| why_shut_out(person))
                {
                    let grounds = format!("read from {}: {why}", roster.origin);
                    closings.push((run.number, JournalEntry::TaskClosed { task, grounds }));
                }
            }
        }
        for (run, entry) in closings {
            journal.append(run, entry)?;
        }
        journal.write_records(&self.folder_to_write(&account.id)?)
    }

    /// Stores nothing until the directory has been read.
    pub async fn keep_directory(
        &self,
        settings: Directory,
        secret: &SecretString,
    ) -> Result<Roster> {
        let roster = read::read_directory(&settings, secret, &[]).await?;
        if settings.keyring {
            Slot::directory(&self.name).write(secret)?;
        } else {
            self.delete_directory_secret()?;
        }
        Profiles::update(&self.home, &self.name, |profile| {
            profile.directory = Some(settings);
        })?;
        Ok(roster)
    }

    pub fn forget_directory(&self) -> Result<()> {
        self.delete_directory_secret()?;
        Profiles::update(&self.home, &self.name, |profile| profile.directory = None)?;
        Ok(())
    }

    /// Asks the keyring only if the profile says that the credential is there.
    pub(super) fn delete_directory_secret(&self) -> Result<()> {
        if self
            .profile
            .directory
            .as_ref()
            .is_some_and(|settings| settings.keyring)
        {
            Slot::directory(&self.name).delete()?;
        }
        Ok(())
    }
}
