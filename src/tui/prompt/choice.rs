//! What choosing an entry or pressing a button leads to.

use std::fmt;
use std::rc::Rc;

use crate::plan::Staged;
use crate::policy::Edit;
use crate::tui::state::State;

#[derive(Clone)]
pub enum Choice {
    /// Closes the prompt, and gives up any questions that were to follow it.
    Close,
    Run(Rc<dyn Fn(&mut State)>),
}

impl Choice {
    pub fn new(action: impl Fn(&mut State) + 'static) -> Self {
        Self::Run(Rc::new(action))
    }

    /// Gives `value` to `action`.
    pub fn of<T: Clone + 'static>(action: fn(&mut State, T), value: T) -> Self {
        Self::new(move |state| action(state, value.clone()))
    }

    /// Closes the prompt, and lets the questions that follow it be asked.
    pub fn go_on() -> Self {
        Self::new(|_| {})
    }

    pub fn stage(operations: Vec<Staged>) -> Self {
        Self::of(State::stage, operations)
    }

    pub fn unstage(operations: Vec<Staged>) -> Self {
        Self::of(State::unstage, operations)
    }

    pub fn decide(edits: Vec<Edit>) -> Self {
        Self::of(State::decide, edits)
    }
}

/// What it holds may be a secret.
impl fmt::Debug for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Choice")
    }
}

/// What a key in a prompt comes to.
pub enum Reply {
    /// The prompt stays open.
    Nothing,
    Chosen(Choice),
    /// The form was submitted.
    Submitted,
}
