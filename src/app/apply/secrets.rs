//! Getting a new key's secret to where it was to go, and what happens if it is lost.

use super::report::{NewSecret, Update};
use super::runner::Runner;
use crate::account::Object;
use crate::error::Result;
use crate::plan::{Change, Sink, Task, TaskKind};
use crate::store::Intent;
use crate::store::credentials::{
    Credentials, {self},
};
use crate::store::journal::Entry;
use crate::store::keyring::Slot;

impl Runner<'_> {
    fn key_name(&self, change: &Change) -> String {
        if let Change::CreateKey { name, .. } = change {
            return name.clone();
        }
        self.account.name_of(&change.subject())
    }

    /// Shows the secret if its sink fails. The journal is told only once someone has it.
    pub(super) async fn deliver(
        &mut self,
        intent: &Intent,
        sink: &Sink,
        credentials: Credentials,
    ) -> Result<()> {
        let key_name = self.key_name(&intent.change);
        let failure = match sink {
            Sink::Show => None,
            Sink::Keyring => Slot::system_key(&self.account.id, &key_name)
                .write(&credentials.pair())
                .err(),
            Sink::Command(line) => credentials::pipe(line, &credentials).await.err(),
        };
        if *sink == Sink::Show || failure.is_some() {
            let secret = NewSecret {
                key_name,
                credentials,
                trouble: failure.map(|error| error.message),
            };
            if (self.tell)(Update::Secret(secret)).is_err() {
                return Ok(());
            }
        }
        self.journal
            .append(self.run, Entry::SecretDelivered(intent.item))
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
            .append(self.run, Entry::TaskAdded(Box::new(task)))
    }
}
