//! The data tables compiled in from `assets/`.

use serde::de::DeserializeOwned;

/// The value under `key` in a built-in TOML file.
#[expect(
    clippy::expect_used,
    reason = "assets are fixed at build time, and the tests read every one"
)]
pub fn table<T: DeserializeOwned>(text: &str, key: &str) -> T {
    let mut file: toml::Table = text.parse().expect("a built-in asset is not TOML");
    let value = file.remove(key).expect("a built-in asset lacks its table");
    value
        .try_into()
        .expect("a built-in asset has the wrong shape")
}
