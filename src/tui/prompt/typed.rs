//! Reading what was typed into a field as the value that it stands for. An error is shown in the
//! form.

use crate::policy::{Day, Setting};
use crate::table::values::DayOrder;

pub fn text(typed: &str) -> Result<String, String> {
    Ok(typed.to_owned())
}

pub fn optional(typed: &str) -> Result<Option<String>, String> {
    Ok((!typed.is_empty()).then(|| typed.to_owned()))
}

pub fn required(if_empty: &'static str) -> impl Fn(&str) -> Result<String, String> {
    move |typed| optional(typed)?.ok_or(if_empty.to_owned())
}

/// A list, with commas.
pub fn names(typed: &str) -> Result<Vec<String>, String> {
    let names = typed
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    Ok(names.map(String::from).collect())
}

/// Nothing means no.
pub fn yes_or_no(typed: &str) -> Result<bool, String> {
    match typed.to_lowercase().as_str() {
        "y" | "yes" => Ok(true),
        "" | "n" | "no" => Ok(false),
        _ => Err(format!("Answer yes or no, and not \"{typed}\".")),
    }
}

pub fn day(typed: &str) -> Result<Option<Day>, String> {
    optional(typed)?.map(|day| day.parse()).transpose()
}

pub fn day_order(typed: &str) -> Result<Option<DayOrder>, String> {
    let order = optional(typed)?.map(|order| order.parse()).transpose();
    order.map_err(|_| "Dates are day-first or month-first.".into())
}

/// For the policy, where nothing removes the key.
pub fn setting(typed: &str) -> Result<Setting, String> {
    Ok(Setting::typed(typed))
}

pub fn day_setting(typed: &str) -> Result<Setting, String> {
    Ok(day(typed)?.map_or(Setting::Unset, Setting::Day))
}
