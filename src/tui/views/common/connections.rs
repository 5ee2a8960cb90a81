//! What is said of a connection wherever it is shown.

use crate::account::{Account, Connection, Creator, Health, Object};
use crate::tui::content::{Piece, Tone, dim, link, toned};
use crate::tui::scene::Scene;

pub fn health(scene: Scene, connection: &Connection) -> Piece {
    let health = connection.health(scene.facts().now);
    let tone = match health {
        Health::Syncing | Health::Pending => Tone::Dim,
        _ => Tone::Warn,
    };
    toned(health.to_string(), tone)
}

pub fn creator(account: &Account, connection: &Connection) -> Piece {
    let creator = account.creator(connection);
    match creator {
        Creator::User(user) => {
            let object = Object::User(user.id.clone());
            link(account.short_name(&object), object)
        }
        Creator::Key(key) => link(creator.to_string(), Object::Key(key.id.clone())),
        Creator::Gone(_) => toned(creator.to_string(), Tone::Warn),
        _ => dim(creator.to_string()),
    }
}

/// The approval that the policy records for a connection.
pub fn approval(scene: Scene, connection: &Connection) -> Option<String> {
    let policy = scene.policy();
    policy.connection(scene.account(), connection)?.approval()
}
