//! Text for others to read: its parts, its templates, and the escaping that keeps a name a name.

mod block;
pub mod escape;
mod template;

pub use block::{Bar, Block, Section, TableClass, or_not_recorded, table, table_or};
pub use template::fill;
pub(crate) use template::render;
