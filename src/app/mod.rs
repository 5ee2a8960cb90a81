//! The jobs that the console and the commands share: load, review, apply, verify, undo.

mod apply;
mod data;
mod doctor;
mod documents;
mod evidence;
mod follow_up;
mod lakes;
mod login;
mod review;
mod session;
mod undo;
mod verify;

pub use apply::{NewSecret, Order, Report, Update};
pub use data::{Freshness, NO_SOURCE, SECRET_VARIABLE, run_blocking};
pub use doctor::Diagnosis;
pub use documents::tallies;
pub use follow_up::{Departure, OpenTask, open_tasks};
pub use lakes::{DEMO_PAIR, LakeVerdict, catalog_of, lake_losses};
pub use login::Keep;
pub use review::{Card, Review};
pub use session::{Loaded, Options, Session};
