//! The columns of `audit_trail`, in a file or in a warehouse.

use jiff::Timestamp;

use crate::activity::audit::{AuditRow, Resource};

/// In the order in which [`audit_row`] takes them.
pub const AUDIT_COLUMNS: [&str; 9] = [
    "user_id",
    "action",
    "interaction_method",
    "primary_resource_type",
    "primary_resource_id",
    "secondary_resource_type",
    "secondary_resource_id",
    "old_values",
    "new_values",
];

/// Names the cells of [`AUDIT_COLUMNS`].
pub fn audit_row(time: Timestamp, cells: [&str; 9]) -> AuditRow<'_> {
    let [
        user,
        action,
        method,
        primary_kind,
        primary_id,
        secondary_kind,
        secondary_id,
        old_values,
        new_values,
    ] = cells;
    AuditRow {
        time,
        user,
        action,
        method,
        primary: Resource {
            kind: primary_kind,
            id: primary_id,
        },
        secondary: Resource {
            kind: secondary_kind,
            id: secondary_id,
        },
        old_values,
        new_values,
    }
}
