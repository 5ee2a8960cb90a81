//! Names for the ids in events.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Origin;
use super::event::Event;
use crate::account::Account;

/// Names by id, for things that still exist and for those that only the Platform Connector
/// remembers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    /// Users, keys, teams and destinations.
    pub others: BTreeMap<String, String>,
    /// Each name with its destination's id, where that is known.
    pub connections: BTreeMap<String, (String, Option<String>)>,
}

impl Names {
    /// Adds the account's present names, which replace any older ones.
    pub fn learn(&mut self, account: &Account) {
        for user in account.users.values() {
            self.others.insert(user.id.to_string(), user.email.clone());
        }
        for key in account.keys.values() {
            self.others
                .insert(key.id.to_string(), format!("key {}", key.name));
        }
        for team in account.teams.values() {
            self.others.insert(team.id.to_string(), team.name.clone());
        }
        for destination in account.destinations.values() {
            self.others
                .insert(destination.id.to_string(), destination.name.clone());
        }
        for connection in account.connections.values() {
            let name = connection.name.clone();
            let destination = Some(connection.destination.to_string());
            self.connections
                .insert(connection.id.to_string(), (name, destination));
        }
    }

    fn name_or_id<'a>(&'a self, id: &'a str) -> &'a str {
        self.others.get(id).map_or(id, String::as_str)
    }

    pub fn actor<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        match event.actor.as_deref()? {
            "_fivetran_system" => Some("Fivetran"),
            actor => Some(self.name_or_id(actor)),
        }
    }

    pub fn connection<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        if let Some(id) = &event.connection
            && let Some((name, _)) = self.connections.get(id)
        {
            return Some(name);
        }
        event
            .connection_name
            .as_deref()
            .or(event.connection.as_deref())
    }

    pub fn destination_id<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        if let Some(id) = &event.destination {
            return Some(id);
        }
        let (_, destination) = self.connections.get(event.connection.as_ref()?)?;
        destination.as_deref()
    }

    pub fn destination<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        self.destination_id(event).map(|id| self.name_or_id(id))
    }

    /// `destination/connection`, or as much of it as is known.
    pub fn place(&self, event: &Event) -> String {
        let parts = [self.destination(event), self.connection(event)];
        parts.into_iter().flatten().join("/")
    }

    /// "user ann@example, team growth".
    pub fn subjects(&self, event: &Event) -> String {
        let describe = |(kind, id): &(String, String)| {
            // A key's name already starts with its kind.
            let name = self.name_or_id(id).trim_start_matches("key ");
            format!("{kind} {name}")
        };
        event.subjects.iter().map(describe).join(", ")
    }

    /// "kenji@acme.example paused product_prod/jira".
    pub fn sentence(&self, event: &Event) -> String {
        let actor = self.actor(event).unwrap_or("someone");
        if event.origin == Origin::Journal {
            return format!("{actor}: {}", event.note.as_deref().unwrap_or_default());
        }
        let mut about = self.place(event);
        if about.is_empty() {
            about = self.subjects(event);
        }
        match past_tense(&event.name) {
            Some(did) if !about.is_empty() => format!("{actor} {did} {about}"),
            _ => format!("{actor}: {} {about}", event.name.replace('_', " ")),
        }
    }

    /// Everything about an event but its time, name, actor and place.
    pub fn details(&self, event: &Event) -> String {
        let mut parts = vec![self.subjects(event)];
        parts.extend(event.edits.iter().map(ToString::to_string));
        parts.push(event.note.clone().unwrap_or_default());
        parts.retain(|part| !part.is_empty());
        parts.join("; ")
    }
}

fn past_tense(event_name: &str) -> Option<&'static str> {
    const BY_START: [(&str, &str); 8] = [
        ("create_", "created"),
        ("edit_", "changed"),
        ("delete_", "deleted"),
        ("pause_", "paused"),
        ("resume_", "resumed"),
        ("resync_", "started a re-sync of"),
        ("force_update_", "started a sync of"),
        ("change_schema_config", "changed the tables of"),
    ];
    let known = BY_START
        .iter()
        .find(|(start, _)| event_name.starts_with(start));
    known.map(|(_, did)| *did)
}
