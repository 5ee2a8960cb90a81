//! What the keys do. Each action only changes the state, opens a prompt or asks for an effect.

pub mod access_file;
pub mod blocked;
pub mod grants;
pub mod leave;
pub mod loading;
pub mod navigate;
pub mod notes;
pub mod open;
pub mod palette;
pub mod policy_form;
pub mod selection;
pub mod setup;
pub mod staging;
pub mod temporary;

pub use selection::{chosen, chosen_users, emails, everyone, selected};
