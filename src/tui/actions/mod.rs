//! What the keys do. Each action only changes the state, opens a prompt or asks for an effect.

pub mod access_file;
pub mod blocked;
pub mod fields;
pub mod grants;
pub mod leave;
pub mod navigate;
pub mod notes;
pub mod open;
pub mod palette;
mod selection;
pub mod staging;
pub mod temporary;

pub use fields::{day_field, day_order, day_order_field, names, optional};
pub use selection::{chosen, chosen_users, emails, everyone, selected};
