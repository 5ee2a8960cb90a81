//! Who changed what: events from Fivetran's logs and from the journal, as one timeline.

mod event;
mod timeline;

pub use event::{AUDITED, Event, Origin};
pub use timeline::{Filter, MOST_EVENTS, Names, Timeline};
