//! Who is calling, and whether they may.

use serde_json::Value;

use super::reply::Reply;
use super::world::text;
use super::{Seen, World};

pub enum Caller {
    /// A user's id.
    User(String),
    /// A system key's record.
    Key(Value),
}

impl World {
    /// The caller, if the request may go ahead.
    pub(super) fn admit(&self, request: &Seen, path: &[&str]) -> Result<Caller, Reply> {
        let Some(caller) = request.login().and_then(|login| self.caller(&login)) else {
            let message = "Invalid authorization credentials";
            return Err(Reply::refusal(401, "AuthFailed", message));
        };
        for (route, &status) in &self.habits.refuse {
            if covers(route, path) {
                let usual = if status == 404 { "NotFound" } else { "Refused" };
                let code = self.habits.refusal_code.as_deref().unwrap_or(usual);
                return Err(Reply::refusal(status, code, "This is not available"));
            }
        }
        if !self.allows(&caller, request, path) {
            let message = "You do not have permission for this";
            return Err(Reply::refusal(403, "Forbidden", message));
        }
        Ok(caller)
    }

    fn caller(&self, login: &str) -> Option<Caller> {
        if let Some(user) = self.logins.get(login) {
            return Some(Caller::User(user.clone()));
        }
        let login_of = |key| format!("{}:{}", text(key, "key"), text(key, "secret"));
        let keys = self.list("system-keys");
        let key = keys.iter().find(|key| login_of(key) == login)?;
        Some(Caller::Key(key.clone()))
    }

    fn allows(&self, caller: &Caller, request: &Seen, path: &[&str]) -> bool {
        let Some(resource) = resource_type(path) else {
            return matches!(caller, Caller::User(id) if self.is_admin(id));
        };
        match caller {
            Caller::User(id) => self.is_admin(id) || !request.writes(),
            Caller::Key(key) => {
                let mut rules = key["permissions"].as_array().into_iter().flatten();
                rules.any(|rule| rule["resource_type"] == resource && permits(rule, request))
            }
        }
    }
}

/// Whether a path is this route or lies below it. `*` stands for one segment.
fn covers(route: &str, path: &[&str]) -> bool {
    let parts: Vec<_> = route.split('/').collect();
    let mut pairs = parts.iter().zip(path);
    parts.len() <= path.len() && pairs.all(|(part, segment)| *part == "*" || part == segment)
}

/// What a key's rule has to name. `None` for system keys, which only an administrator may see.
fn resource_type(path: &[&str]) -> Option<&'static str> {
    match path.first().copied().unwrap_or_default() {
        "system-keys" => None,
        "account" => Some("ACCOUNT"),
        "users" => Some("USER"),
        "teams" => Some("TEAM"),
        "roles" => Some("ROLES"),
        "webhooks" => Some("WEBHOOK"),
        "connections" => Some("CONNECTOR"),
        _ => Some("DESTINATION"),
    }
}

fn permits(rule: &Value, request: &Seen) -> bool {
    match text(rule, "access_level") {
        "MANAGE" => true,
        "READ" => !request.writes(),
        _ => false,
    }
}
