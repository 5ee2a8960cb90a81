//! The console. `update` turns an event into effects, `driver` carries them out, `pages` say what
//! each page holds and what its keys do, and `draw` puts that on the screen.

mod actions;
mod analysis;
mod binding;
mod bindings;
mod connection_rows;
mod content;
mod draw;
mod driver;
mod effect;
mod event;
mod headless;
mod jobs;
mod key_reference;
mod keyboard;
mod keymap;
mod opaque;
mod page;
mod pages;
mod pane;
mod progress;
mod prompt;
mod saver;
mod scene;
mod search;
mod state;
mod terminal;
mod update;
mod view_states;
mod views;
mod work;
mod workspace;

pub use headless::Headless;
pub use page::Mouse;
pub use terminal::{Ending, run};
