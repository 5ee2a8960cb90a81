//! Fields that several forms have, and reading what was typed into them.

use crate::policy::{Edit, Setting};
use crate::table::values::DayOrder;
use crate::tui::prompt::Field;
use crate::tui::state::State;

pub fn day_field(label: &str) -> Field {
    Field::new(label).hint("YYYY-MM-DD")
}

pub fn day(typed: &str) -> Result<Setting, String> {
    if typed.is_empty() {
        return Ok(Setting::Unset);
    }
    typed.parse().map(Setting::Day)
}

pub fn day_order_field() -> Field {
    Field::new("Dates").hint("day-first or month-first, if 03/04 could be either")
}

pub fn day_order(typed: &str) -> Result<Option<DayOrder>, String> {
    if typed.is_empty() {
        return Ok(None);
    }
    typed
        .parse()
        .map(Some)
        .map_err(|_| "Dates are day-first or month-first.".into())
}

pub fn optional(typed: &str) -> Option<String> {
    (!typed.is_empty()).then(|| typed.to_owned())
}

/// A list typed with commas.
pub fn names(typed: &str) -> Vec<String> {
    typed
        .split(',')
        .map(str::trim)
        .filter_map(optional)
        .collect()
}

/// Records fields of one entry in one of the policy's tables.
pub fn record(state: &mut State, table: &str, name: &str, fields: Vec<(&str, Setting)>) {
    let edits = fields
        .into_iter()
        .map(|(field, setting)| Edit::set(&[table, name, field], setting));
    state.decide(edits.collect());
}
