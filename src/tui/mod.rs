//! The console. `update` turns an event into effects, `driver` carries them out, `views` say what each page holds,
//! and `draw` puts that on the screen. Only `driver` and `terminal` do any I/O.

mod actions;
mod bindings;
mod content;
mod draw;
mod driver;
mod fetch;
mod headless;
mod overlay;
mod pane;
mod reviewing;
mod search;
mod state;
mod terminal;
mod update;
mod views;

pub use headless::Headless;
pub use terminal::run;
