//! The pieces that several views show alike, a file per subject.

mod access;
mod connections;
mod cost;
mod findings;
mod names;
mod notices;
mod staged;
mod tallies;
mod who;

pub use access::{PrincipalKind, grants, paths, reach_line};
pub use connections::approval;
pub use cost::{cost_line, extent, figures_of};
pub use findings::{causes, findings, findings_cell, fix, severity};
pub use names::{marks, named, role, title};
pub use notices::{warn_if_missing, warn_if_partial, warnings, why_empty};
pub use staged::{caveats, outline, own_diff};
pub use tallies::before_and_after;
pub use who::who_reaches;
