//! What is said of a connection wherever it is shown.

use crate::account::Connection;
use crate::tui::scene::Scene;

/// The approval that the policy records for a connection.
pub fn approval(scene: Scene, connection: &Connection) -> Option<String> {
    let policy = scene.policy();
    policy.connection(scene.account(), connection)?.approval()
}
