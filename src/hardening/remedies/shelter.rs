//! Who is never removed or lowered unless someone asks for it.

use crate::account::{Caller, User};
use crate::facts::Facts;

/// The reason, if this is one of them.
pub fn shelter(facts: Facts, user: &User) -> Option<&'static str> {
    if facts.account.caller == Caller::User(user.id.clone()) {
        Some("This is you.")
    } else if facts.policy.is_break_glass(user) {
        Some("This is a break-glass user.")
    } else if facts.policy.is_service(user) {
        Some("This is a service user: something may depend on it.")
    } else {
        None
    }
}
