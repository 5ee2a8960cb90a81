//! The sandbox's answers to POST, PATCH and DELETE.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::auth::Caller;
use super::reply::Reply;
use super::world::text;
use super::{Seen, World};

impl World {
    pub(super) fn write(
        &mut self,
        caller: &Caller,
        path: &[&str],
        request: &Seen,
    ) -> Result<Reply, Reply> {
        if self.habits.scim && is_managed_by_scim(path) {
            return Err(Reply::invalid("This is managed by your identity provider"));
        }
        if let Caller::User(own_id) = caller
            && let ["users", id] | ["users", id, "role"] = path
            && own_id == id
        {
            return Err(Reply::invalid("You cannot change your own role"));
        }
        if let [
            kind @ ("users" | "teams"),
            id,
            list @ ("groups" | "connections"),
            rest @ ..,
        ]
        | [kind @ "teams", id, list @ "users", rest @ ..] = path
        {
            self.require(kind, id)?;
            return self.write_membership(&format!("{kind}/{id}/{list}"), list, rest, request);
        }

        let body = &request.body;
        match (request.method.as_str(), path) {
            ("DELETE", ["webhooks", id]) => self.delete_existing("webhooks", id),
            ("POST", ["users"]) => self.invite_user(body),
            ("POST", ["teams"]) if self.habits.teams_need_a_role && body["role"].is_null() => {
                Err(Reply::invalid("A role is required"))
            }
            ("POST", ["teams"]) => Ok(self.create_team(body)),
            ("PATCH", ["teams", id]) if body["role"].is_null() => {
                self.update("teams", id, body.clone())
            }
            ("PATCH", [kind @ ("users" | "teams"), id]) => self.set_role(kind, id, "ACCOUNT", body),
            ("DELETE", ["users", id, "role"]) => self.update("users", id, json!({"role": null})),
            ("DELETE", ["teams", id, "role"]) => self.update("teams", id, json!({"role": ""})),
            ("DELETE", ["users", id]) => self.delete_user(id),
            ("DELETE", [kind @ ("teams" | "connections" | "system-keys"), id]) => {
                self.delete_existing(kind, id)
            }
            ("POST", ["system-keys"]) => self.create_key(body),
            ("PATCH", ["system-keys", id]) => self.set_permissions(id, body),
            ("POST", ["system-keys", id, "rotate"]) => self.rotate_key(id, body),
            ("POST", ["connections"]) => self.create_connection(caller, body),
            ("PATCH", ["connections", id]) => self.set_paused(id, body),
            ("PATCH", ["connections", id, "schemas", schema, "tables", table]) => {
                let Some(config) = self.table_config(id, schema, table) else {
                    return Err(Reply::refusal(404, "NotFound_Table", "No such table"));
                };
                config["enabled"] = body["enabled"].clone();
                Ok(Reply::done())
            }
            _ => Err(Reply::no_such_route()),
        }
    }

    /// `route` is a user's or a team's list, `list` its last segment, and `rest` what follows it.
    fn write_membership(
        &mut self,
        route: &str,
        list: &str,
        rest: &[&str],
        request: &Seen,
    ) -> Result<Reply, Reply> {
        let (scope, id_field) = match list {
            "groups" => ("DESTINATION", "id"),
            "connections" => ("CONNECTOR", "id"),
            _ => ("TEAM", "user_id"),
        };
        let body = &request.body;
        match (request.method.as_str(), rest) {
            ("POST", []) => {
                let target = text(body, id_field);
                self.require(list, target)?;
                if self.find(route, target).is_some() {
                    return Err(Reply::conflict("The role is already assigned"));
                }
                let membership = json!({
                    id_field: target,
                    "role": self.valid_role(body, scope)?,
                    "created_at": Timestamp::now(),
                });
                self.push(route, membership.clone());
                Ok(Reply::success(201, membership))
            }
            ("PATCH", [target]) => self.set_role(route, target, scope, body),
            ("DELETE", [target]) => {
                self.require(route, target)?;
                self.remove(route, target);
                Ok(Reply::new(200, Value::Null))
            }
            _ => Err(Reply::no_such_route()),
        }
    }

    fn create(&mut self, route: &str, id_prefix: &str, mut item: Value) -> Reply {
        item["id"] = self.new_id(id_prefix).into();
        item["created_at"] = json!(Timestamp::now());
        self.push(route, item.clone());
        Reply::success(201, item)
    }

    fn update(&mut self, route: &str, id: &str, fields: Value) -> Result<Reply, Reply> {
        self.require(route, id)?;
        if let Some(Value::Object(item)) = self.find_mut(route, id)
            && let Value::Object(fields) = fields
        {
            item.extend(fields);
        }
        Ok(Reply::done())
    }

    fn delete_existing(&mut self, kind: &str, id: &str) -> Result<Reply, Reply> {
        self.require(kind, id)?;
        self.delete(kind, id);
        Ok(Reply::done())
    }

    /// The role that a body asks for, if it is one of this scope.
    fn valid_role(&self, body: &Value, scope: &str) -> Result<Value, Reply> {
        let name = &body["role"];
        let fits = |role: &Value| role["name"] == *name && role["scope"][0] == scope;
        if !self.list("roles").iter().any(fits) {
            return Err(Reply::invalid(&format!("Role {name} is not valid here")));
        }
        Ok(name.clone())
    }

    fn set_role(
        &mut self,
        route: &str,
        id: &str,
        scope: &str,
        body: &Value,
    ) -> Result<Reply, Reply> {
        let role = self.valid_role(body, scope)?;
        self.update(route, id, json!({"role": role}))
    }

    fn invite_user(&mut self, body: &Value) -> Result<Reply, Reply> {
        let is_same = |user: &Value| user["email"] == body["email"];
        if self.list("users").iter().any(is_same) {
            return Err(Reply::invalid("The user already exists"));
        }
        let user = json!({
            "email": body["email"],
            "given_name": body["given_name"],
            "family_name": body["family_name"],
            "role": null,
            "invited": true,
            "active": true,
        });
        Ok(self.create("users", "user", user))
    }

    fn delete_user(&mut self, id: &str) -> Result<Reply, Reply> {
        let is_other_admin = |user: &Value| user["id"] != id && self.is_admin(text(user, "id"));
        if self.is_admin(id) && !self.list("users").iter().any(is_other_admin) {
            return Err(Reply::invalid("The last administrator cannot be deleted"));
        }
        self.delete_existing("users", id)
    }

    /// Nothing stops two teams from sharing a name, so a blind retry would show.
    fn create_team(&mut self, body: &Value) -> Reply {
        let team = json!({
            "name": body["name"],
            "description": body["description"],
            "role": text(body, "role"),
        });
        self.create("teams", "team", team)
    }

    fn create_key(&mut self, body: &Value) -> Result<Reply, Reply> {
        let name = text(body, "name");
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(Reply::invalid("The name is not valid"));
        }
        let key = json!({
            "name": body["name"],
            "permissions": body["permissions"],
            "key": self.new_id("apikey"),
            "secret": self.new_id("newsecret"),
            "updated_at": Timestamp::now(),
            "expired_at": expiry(body),
        });
        Ok(self.create("system-keys", "key", key))
    }

    fn set_permissions(&mut self, id: &str, body: &Value) -> Result<Reply, Reply> {
        let fields = json!({"permissions": body["permissions"], "updated_at": Timestamp::now()});
        self.update("system-keys", id, fields)
    }

    fn rotate_key(&mut self, id: &str, body: &Value) -> Result<Reply, Reply> {
        let secret = self.new_id("newsecret");
        let key = self.require("system-keys", id)?;
        let fields = json!({
            "secret": secret,
            "rotations": key["rotations"].as_u64().unwrap_or_default() + 1,
            "updated_at": Timestamp::now(),
            "expired_at": expiry(body),
        });
        self.update("system-keys", id, fields)?;
        let rotated = self.require("system-keys", id)?;
        Ok(Reply::success(200, rotated.clone()))
    }

    fn create_connection(&mut self, caller: &Caller, body: &Value) -> Result<Reply, Reply> {
        let group = self.require("groups", text(body, "group_id"))?;
        let schema = &body["config"]["schema"];
        let clashes =
            |other: &Value| other["group_id"] == group["id"] && other["schema"] == *schema;
        if self.list("connections").iter().any(clashes) {
            return Err(Reply::conflict(
                "A connection with this schema already exists",
            ));
        }
        let creator = match caller {
            Caller::User(id) => Some(id),
            Caller::Key(_) => None,
        };
        let connection = json!({
            "group_id": group["id"],
            "service": body["service"],
            "schema": schema,
            "config": body["config"],
            "connected_by": creator,
            "paused": body["paused"] == true,
            "succeeded_at": null,
            "status": {"setup_state": "connected"},
        });
        Ok(self.create("connections", "connection", connection))
    }

    fn set_paused(&mut self, id: &str, body: &Value) -> Result<Reply, Reply> {
        let mut fields = json!({"paused": body["paused"]});
        // A resumed connection syncs at once.
        if body["paused"] == false {
            fields["succeeded_at"] = json!(Timestamp::now());
        }
        self.update("connections", id, fields)
    }

    fn table_config(&mut self, connection: &str, schema: &str, table: &str) -> Option<&mut Value> {
        let config = self.schemas.get_mut(connection)?;
        let schema_config = config["schemas"].get_mut(schema)?;
        schema_config["tables"].get_mut(table)
    }
}

fn is_managed_by_scim(path: &[&str]) -> bool {
    matches!(
        path,
        ["users" | "teams"] | ["users" | "teams", _] | ["users" | "teams", _, "role" | "users", ..]
    )
}

/// When a key that is made or rotated now expires, if it ever does.
fn expiry(body: &Value) -> Option<Timestamp> {
    let days = match text(body, "expiration_period") {
        "ONE_WEEK" => 7,
        "ONE_MONTH" => 30,
        "THREE_MONTHS" => 90,
        "SIX_MONTHS" => 180,
        _ => return None,
    };
    Some(Timestamp::now() + SignedDuration::from_hours(24 * days))
}
