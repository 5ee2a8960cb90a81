//! Pausing and resuming a connection.

use crate::account::{Connection, Object};
use crate::plan::{Operation, Staged};
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::chosen;
use crate::tui::binding::Blocked;
use crate::tui::state::State;

fn connections(state: &State) -> Vec<&Connection> {
    let account = state.projected().account;
    chosen(state, |object| match object {
        Object::Connection(id) => account.connections.get(id),
        _ => None,
    })
}

pub fn no_connection(state: &State) -> Blocked {
    connections(state)
        .is_empty()
        .then_some("select a connection")
        .or(cannot_stage(state))
}

/// Several go the way of the first.
pub fn toggle(state: &mut State) {
    let connections = connections(state);
    let paused = connections.first().is_some_and(|first| !first.paused);
    let operation = |connection: &&Connection| Operation::SetPaused {
        connection: connection.id.clone(),
        paused,
    };
    let operations = connections.iter().map(operation);
    state.stage(
        operations
            .map(|operation| Staged::new(operation, state.projected()).because("Staged by hand"))
            .collect(),
    );
}
