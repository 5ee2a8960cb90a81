//! The Platform Connector's tables for a story, as someone would export them: a year of usage, and
//! the changes.

mod history;
mod usage;

use jiff::Timestamp;

use super::story::Story;

/// The data stops this many days ago, when the demo's Platform Connector was paused.
const LAST_SYNC: i64 = 4;

type Row = Vec<String>;
type Rows = Vec<Row>;

/// Each file's name and rows, the header first.
pub fn exports(text: &str, now: Timestamp) -> Result<Vec<(&'static str, Rows)>, String> {
    let story = Story::parse(text)?;
    let usage = usage::daily(&story, now);
    Ok(vec![
        ("incremental_mar.csv", usage::incremental_mar(&usage)),
        ("usage_cost.csv", usage::cost(&usage, now)),
        ("connection.csv", connections(&story)),
        ("user.csv", former_users(&story)),
        ("log.csv", history::log(&story, now)),
        ("audit_trail.csv", history::audit_trail(&story, now)),
    ])
}

fn header(columns: &[&str]) -> Row {
    columns.iter().map(ToString::to_string).collect()
}

fn connections(story: &Story) -> Rows {
    let columns = ["connection_id", "connection_name", "destination_id"];
    let mut rows = vec![header(&columns)];
    for (destination, name, _) in story.connections() {
        let id = format!("c_{destination}_{name}");
        rows.push(vec![id, name.into(), format!("g_{destination}")]);
    }
    rows
}

/// Someone whom only the exports still know.
fn former_users(story: &Story) -> Rows {
    let former = vec!["u_former".into(), story.email("former")];
    vec![header(&["id", "email"]), former]
}
