//! Fivetran's JSON, and its translation into the account's types. Almost any field may be null or
//! absent. Secrets that a reply carries have no field here, so they are dropped unread.

mod connections;
mod destinations;
mod fields;
mod keys;
mod lake;
mod monitoring;
mod people;

pub use connections::{Connection, Schemas};
pub use destinations::{Destination, Group};
pub use keys::{Key, permissions};
pub use monitoring::{LogService, Webhook};
pub use people::{Info, ListedRole, Member, Membership, PersonalKey, Team, User, holder_path};
