//! What holds for the Platform Connector's tables whether they are read from files or from a
//! warehouse. Columns have been renamed over the years, so each list has the newest name first.

/// In `incremental_mar`, the connection's name is the first of these that is not empty, row by
/// row. The old `connector_id` held a name.
pub const NAME_COLUMNS: [&str; 3] = ["connection_name", "connector_name", "connector_id"];
pub const DESTINATION_COLUMNS: [&str; 2] = ["destination_id", "group_id"];
pub const CONNECTION_ID_COLUMNS: [&str; 2] = ["connection_id", "connector_id"];

/// Stands for the connection of a usage row that names none.
pub const NAMELESS: &str = "(no name)";
pub const CREDITS_WARNING: &str =
    "credits_used holds credits and not dollars, so it is not shown as a bill";
