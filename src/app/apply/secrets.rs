//! Getting a new key's secret to where it was to go, and what happens if it is lost.

use super::report::{NewSecret, Update};
use super::runner::Runner;
use crate::account::Object;
use crate::app::Decisions;
use crate::error::Result;
use crate::plan::{Change, Sink, Task, TaskKind};
use crate::secret::Credentials;
use crate::store::journal::JournalEntry;
use crate::store::keyring::Slot;
use crate::store::{Intent, credentials};

impl Runner<'_> {
    fn key_name(&self, change: &Change) -> String {
        if let Change::CreateKey { name, .. } = change {
            return name.clone();
        }
        self.account.name_of(&change.subject())
    }

    /// If its sink fails, a person who is watching is shown the secret. If nobody is, it goes to
    /// the keyring. The journal is told only once someone has it.
    pub(super) async fn deliver(
        &mut self,
        intent: &Intent,
        sink: &Sink,
        credentials: Credentials,
    ) -> Result<()> {
        let key_name = self.key_name(&intent.change);
        let slot = Slot::system_key(&self.account.id, &key_name);
        let failure = match sink {
            Sink::Show => None,
            Sink::Keyring => slot.write(&credentials.pair()).err(),
            Sink::Command(line) => credentials::pipe(line, &credentials).await.err(),
        };
        if *sink == Sink::Show || failure.is_some() {
            let pair = credentials.pair();
            let secret = NewSecret {
                key_name: key_name.clone(),
                credentials,
                trouble: failure.map(|error| error.message),
            };
            if (self.tell)(Update::Secret(secret)).is_err() {
                if !matches!(sink, Sink::Command(_)) || slot.write(&pair).is_err() {
                    return Ok(());
                }
                self.note_secret_in_keyring(&key_name)?;
            }
        }
        self.journal
            .append(self.run, JournalEntry::SecretDelivered(intent.item))
    }

    fn note_secret_in_keyring(&mut self, key_name: &str) -> Result<()> {
        self.secret_lost = true;
        let task = Task::new(
            TaskKind::FetchSecretFromKeyring(key_name.into()),
            format!("Pass on the new secret of {key_name}, which is in the system keyring"),
            "The command that was to take it failed. Look for fivekeep in the keyring of \
             the machine that made this run.",
        );
        self.journal
            .append(self.run, JournalEntry::TaskAdded(Box::new(task)))
    }

    pub(super) fn note_lost_secret(&mut self, change: &Change) -> Result<()> {
        self.secret_lost = true;
        let Object::Key(key) = change.subject() else {
            return Ok(());
        };
        let name = self.key_name(change);
        let task = Task::new(
            TaskKind::RotateAgain(key),
            format!("Rotate the key {name} again: its new secret was lost"),
            "Fivetran's reply never came, or the secret could not be written anywhere. If the \
             request never took effect, the old secret still works. Rotate it on the Keys tab, or \
             with `fivekeep key rotate`.",
        );
        self.journal
            .append(self.run, JournalEntry::TaskAdded(Box::new(task)))
    }
}

/// A secret is issued once, so a command that is to take it must be there before the request.
pub(super) fn ensure_commands_exist(decisions: &Decisions) -> Result<()> {
    let confirmed = decisions.confirmation().writes;
    for planned in &decisions.review().plan.changes {
        if let Some(Sink::Command(line)) = planned.change.sink()
            && confirmed.contains(&planned.id)
        {
            credentials::ensure_found(line).map_err(|error| error.hint("Nothing was written."))?;
        }
    }
    Ok(())
}
