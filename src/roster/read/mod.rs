//! Reading a roster from a file, or from an identity provider.

pub mod directory;
pub mod file;
mod several_rows;
mod unplaced;

pub use directory::read_directory;
pub use file::read_roster;
