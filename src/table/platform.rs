//! What holds for the Platform Connector's tables whether they are read from files or from a
//! warehouse. Columns have been renamed over the years, so each list has the newest name first.

use jiff::Timestamp;

use crate::activity::{AuditRow, Resource};

/// In `incremental_mar`, the connection's name is the first of these that is not empty, row by
/// row. The old `connector_id` held a name.
pub const NAME_COLUMNS: [&str; 3] = ["connection_name", "connector_name", "connector_id"];
pub const DESTINATION_COLUMNS: [&str; 2] = ["destination_id", "group_id"];
pub const CONNECTION_ID_COLUMNS: [&str; 2] = ["connection_id", "connector_id"];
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

/// Stands for the connection of a usage row that names none.
pub const NAMELESS: &str = "(no name)";
pub const CREDITS_WARNING: &str =
    "credits_used holds credits and not dollars, so it is not shown as a bill";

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
