//! Who changed what: events from Fivetran's logs and from the journal, as one timeline.

mod audit;
mod event;
mod filter;
mod merge;
mod names;
mod payload;
pub mod read;
mod timeline;
mod uses;

pub use event::{Event, Origin};
pub use filter::Filter;
pub use names::Names;
pub use timeline::Timeline;
pub use uses::{Changes, Uses};
