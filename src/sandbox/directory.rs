//! A story's people as Okta would list them, for the demo.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::reply::Reply;
use super::request::Seen;
use super::story::{Mark, Story};

pub const DIRECTORY_TOKEN: &str = "sandbox_directory_token";

#[derive(Default)]
pub struct Directory {
    users: Vec<Value>,
    /// Each team's name, with its people's ids.
    groups: Vec<(String, Vec<String>)>,
}

impl Directory {
    pub fn from_story(text: &str, now: Timestamp) -> Result<Self, String> {
        let story = Story::parse(text)?;
        let mut directory = Self::default();
        for (id, user) in &story.users {
            if user.is.contains(&Mark::Service) {
                continue;
            }
            let (status, days) = story
                .left
                .get(id)
                .map_or(("ACTIVE", 0), |(status, days)| (status, *days));
            directory.users.push(json!({
                "id": id,
                "status": status,
                "statusChanged": now - SignedDuration::from_hours(24 * days),
                "profile": {"email": story.email(id), "login": story.email(id)},
            }));
        }
        for (name, team) in &story.teams {
            directory
                .groups
                .push((name.clone(), [&team.managers[..], &team.members].concat()));
        }
        Ok(directory)
    }

    pub(super) fn answer(&self, path: &[&str], request: &Seen) -> Reply {
        if request.header("authorization") != Some(&format!("SSWS {DIRECTORY_TOKEN}")) {
            return Reply::new(
                401,
                json!({"errorCode": "E0000011", "errorSummary": "Invalid token provided"}),
            );
        }
        let items = match path {
            ["users"] => {
                let wants_deprovisioned = request.query.contains_key("filter");
                let users = self
                    .users
                    .iter()
                    .filter(|user| (user["status"] == "DEPROVISIONED") == wants_deprovisioned);
                users.cloned().collect()
            }
            ["groups"] => self
                .groups
                .iter()
                .map(|(name, _)| json!({"id": name, "profile": {"name": name}}))
                .collect(),
            ["groups", id, "users"] => {
                let members = self
                    .groups
                    .iter()
                    .filter(|(name, _)| name == id)
                    .flat_map(|(_, members)| members);
                members.map(|id| json!({"id": id})).collect()
            }
            _ => return Reply::no_such_route(),
        };
        Reply::new(200, Value::Array(items))
    }
}
