//! The access review: every way in, kept or revoked by someone, and the proof of each removal.
//!
//! A review by one person and a review by the owners end in the same [`AccessReview`].

mod access;
pub mod document;
pub mod handout;
mod news;
mod population;
mod record;
mod reviewers;
mod revocations;
mod sheet_file;
mod sheets;
mod steps;
pub mod storage;
pub mod version1;

pub use access::Access;
pub use news::News;
pub use population::{Place, places};
pub use record::{AccessReview, Closing, Phase, Row, Ruling, UndecidedRows};
pub use revocations::{ensure_revocable, revocations};
pub use sheets::Correction;
pub use steps::{Handout, hand_out, last_closed};
