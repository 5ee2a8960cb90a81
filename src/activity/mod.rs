//! Who changed what: events from Fivetran's logs and from the journal, as one timeline.

mod audit;
mod event;
mod filter;
mod merge;
mod names;
mod payload;
pub mod read;
mod timeline;

pub use audit::{AuditRow, Resource};
pub use event::{CHANGE_EVENTS, Event, Origin};
pub use filter::Filter;
pub use names::Names;
pub use timeline::{MOST_EVENTS, Timeline};
