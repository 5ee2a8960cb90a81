//! The console. `update` turns an event into effects, `driver` carries them out, `views` say what
//! each page holds, and `draw` puts that on the screen. Only `driver` and `terminal` do any I/O.

// Each imports only from the groups above it, and a test keeps the files free of circles.
mod content;
mod keyboard;
mod page;
mod pane;
mod search;

mod work;
mod workspace;

mod effect;
mod event;
mod prompt;
mod scene;
mod view_states;

mod views;

mod state;

mod actions;
mod binding;

mod bindings;

mod draw;
mod key_reference;
mod update;

mod driver;
mod jobs;

mod analysis;
mod headless;
pub mod pages;
mod progress;
mod saver;
mod terminal;

pub use headless::Headless;
pub use page::Mouse;
pub use progress::Progress;
pub use terminal::run;
