//! Small accounts for unit tests. A name is also the id, and a user's address is
//! `NAME@t.example`.

use jiff::{SignedDuration, Timestamp};

use super::*;

pub fn now() -> Timestamp {
    "2026-06-15T12:00:00Z".parse().unwrap()
}

/// So many days before [`now`].
pub fn ago(days: i64) -> Option<Timestamp> {
    Some(now() - SignedDuration::from_hours(24 * days))
}

/// From pairs such as `("destination:prod", "Edit Destination")`.
pub fn grants(held: &[(&str, &str)]) -> Grants {
    held.iter()
        .map(|(scope, role)| (Scope::try_from((*scope).to_owned()).unwrap(), role.into()))
        .collect()
}

/// Two administrators, `me` (the caller) and `boss`, and destinations `prod` and `dev` with a
/// connection each.
pub fn account() -> Account {
    let mut account = Account {
        id: "acct".into(),
        name: "Test".into(),
        caller: Caller::User("me".into()),
        read_at: now(),
        ..Account::default()
    };
    for name in ["prod", "dev"] {
        account.add_destination(name);
        account.add_connection(&format!("{name}_crm"), name);
    }
    for name in ["me", "boss"] {
        account.add_user(name, &[("account", ADMINISTRATOR)]);
    }
    account
}

impl Account {
    pub fn add_user(&mut self, name: &str, held: &[(&str, &str)]) -> &mut User {
        let user = User {
            id: name.into(),
            email: format!("{name}@t.example"),
            has_api_key: Some(false),
            created_at: ago(400),
            logged_in_at: ago(1),
            grants: grants(held),
            ..User::default()
        };
        self.users.insert(name.into(), user);
        self.users.get_mut(&name.into()).unwrap()
    }

    pub fn add_team(&mut self, name: &str, held: &[(&str, &str)]) -> &mut Team {
        let team = Team {
            id: name.into(),
            name: name.into(),
            grants: grants(held),
            ..Team::default()
        };
        self.teams.insert(name.into(), team);
        self.teams.get_mut(&name.into()).unwrap()
    }

    pub fn add_destination(&mut self, name: &str) -> &mut Destination {
        let destination = Destination {
            id: name.into(),
            name: name.into(),
            service: Some("snowflake".into()),
            created_at: ago(400),
            ..Destination::default()
        };
        self.destinations
            .entry(name.into())
            .insert_entry(destination)
            .into_mut()
    }

    pub fn add_connection(&mut self, name: &str, destination: &str) -> &mut Connection {
        let connection = Connection {
            id: name.into(),
            name: name.into(),
            destination: destination.into(),
            service: "salesforce".into(),
            created_at: ago(300),
            succeeded_at: ago(0),
            ..Connection::default()
        };
        self.connections.insert(name.into(), connection);
        self.connections.get_mut(&name.into()).unwrap()
    }

    pub fn add_key(&mut self, name: &str, rules: Vec<Rule>) -> &mut Key {
        let key = Key {
            id: name.into(),
            name: name.into(),
            rules: Some(rules),
            created_at: ago(10),
            updated_at: ago(10),
            expires_at: ago(-100),
            last_used_at: ago(1),
        };
        self.keys.entry(name.into()).insert_entry(key).into_mut()
    }

    pub fn user(&self, name: &str) -> &User {
        &self.users[&name.into()]
    }
}
