//! Readers for fields that may be null, absent, empty, or of more than one type.

use jiff::Timestamp;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A time that cannot be read is an error: taken as "never", it would make an active person look
/// dormant.
pub fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    match Option::<String>::deserialize(deserializer)? {
        Some(text) if !text.is_empty() => text.parse().map(Some).map_err(D::Error::custom),
        _ => Ok(None),
    }
}

/// Takes a null for the default.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::<T>::deserialize(deserializer)?.unwrap_or_default())
}

pub fn non_empty<T: for<'a> From<&'a str>>(text: Option<String>) -> Option<T> {
    text.filter(|text| !text.is_empty())
        .map(|text| text.as_str().into())
}

/// The first of some settings that holds text.
pub fn first_text(values: &[&Value]) -> Option<String> {
    values
        .iter()
        .find_map(|value| value.as_str().filter(|text| !text.is_empty()))
        .map(Into::into)
}

/// A flag, which may be spelled as text. `None` if it is not stated.
pub fn flag(value: &Value) -> Option<bool> {
    if value.is_null() {
        return None;
    }
    Some(*value == true || *value == "true")
}
