//! The Destinations tab, with the lakes.

pub mod lake_keys;
pub mod lake_view;
pub mod view;
