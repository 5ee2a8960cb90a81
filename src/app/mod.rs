//! The jobs that the console and the commands share: load, review, apply, verify, undo.

mod apply;
mod doctor;
mod documents;
mod follow_up;
mod login;
mod review;
mod session;
mod undo;
mod verify;

pub use apply::{NewSecret, Order, Report, Update};
pub use doctor::Diagnosis;
pub use documents::tallies;
pub use follow_up::{Departure, OpenTask, open_tasks};
pub use login::Keep;
pub use review::{Card, Review};
pub use session::{Loaded, Options, Session};
