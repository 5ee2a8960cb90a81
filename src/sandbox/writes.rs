//! The sandbox's answers to POST, PATCH and DELETE.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{
    World,
    reads::Who,
    world::{Reply, refusal, success, text},
};

fn invalid(message: &str) -> Reply {
    refusal(400, "InvalidInput", message)
}

/// Many writes answer without `data`.
fn done() -> Reply {
    (
        200,
        json!({"code": "Success", "message": "Operation performed."}),
    )
}

fn deadline(body: &Value) -> Option<Timestamp> {
    let days = match text(body, "expiration_period") {
        "ONE_WEEK" => 7,
        "ONE_MONTH" => 30,
        "THREE_MONTHS" => 90,
        "SIX_MONTHS" => 180,
        _ => return None,
    };
    Some(Timestamp::now() + SignedDuration::from_hours(24 * days))
}

impl World {
    fn role(&self, body: &Value, scope: &str) -> Result<Value, Reply> {
        let fits = self
            .list("roles")
            .iter()
            .any(|role| role["name"] == body["role"] && role["scope"][0] == scope);
        if fits {
            Ok(body["role"].clone())
        } else {
            Err(invalid(&format!("Role {} is not valid here", body["role"])))
        }
    }

    fn set(&mut self, route: &str, id: &str, fields: Value) -> Result<Reply, Reply> {
        self.need(route, id)?;
        if let (Some(Value::Object(item)), Value::Object(fields)) =
            (self.find_mut(route, id), fields)
        {
            item.extend(fields);
        }
        Ok(done())
    }

    fn create(&mut self, route: &str, kind: &str, mut item: Value) -> Reply {
        (item["id"], item["created_at"]) = (self.new_id(kind).into(), json!(Timestamp::now()));
        self.push(route, item.clone());
        success(201, item)
    }

    pub(super) fn write(
        &mut self,
        who: &Who,
        method: &str,
        path: &[&str],
        body: &Value,
    ) -> Result<Reply, Reply> {
        let owned_by_idp = matches!(
            *path,
            ["users" | "teams"]
                | ["users" | "teams", _]
                | ["users" | "teams", _, "role" | "users", ..]
        );
        if self.habits.scim && owned_by_idp {
            return Err(invalid("This is managed by your identity provider"));
        }
        if matches!((who, path), (Who::User(own), ["users", id] | ["users", id, "role"]) if own == id)
        {
            return Err(invalid("You cannot change your own role"));
        }
        match (method, path) {
            ("POST", ["users"])
                if self
                    .list("users")
                    .iter()
                    .any(|user| user["email"] == body["email"]) =>
            {
                Err(invalid("The user already exists"))
            }
            ("POST", ["users"]) => {
                let user = json!({"email": body["email"], "given_name": body["given_name"], "family_name": body["family_name"], "role": null, "invited": true, "active": true});
                Ok(self.create("users", "user", user))
            }
            // Nothing stops two teams from sharing a name, so a blind retry would show.
            ("POST", ["teams"]) => Ok(self.create(
                "teams",
                "team",
                json!({"name": body["name"], "description": body["description"], "role": ""}),
            )),
            ("PATCH", [kind @ ("users" | "teams"), id]) => {
                self.set(kind, id, json!({"role": self.role(body, "ACCOUNT")?}))
            }
            ("DELETE", [kind @ ("users" | "teams"), id, "role"]) => self.set(
                kind,
                id,
                json!({"role": if *kind == "teams" { json!("") } else { Value::Null }}),
            ),
            ("DELETE", ["users", id])
                if self.is_admin(id)
                    && !self
                        .list("users")
                        .iter()
                        .any(|user| user["id"] != *id && self.is_admin(text(user, "id"))) =>
            {
                Err(invalid("The last administrator cannot be deleted"))
            }
            (
                "DELETE",
                [
                    kind @ ("users" | "teams" | "connections" | "system-keys"),
                    id,
                ],
            ) => {
                self.need(kind, id)?;
                self.delete(kind, id);
                Ok(done())
            }
            (
                _,
                [
                    kind @ ("users" | "teams"),
                    id,
                    list @ ("groups" | "connections"),
                    rest @ ..,
                ]
                | [kind @ "teams", id, list @ "users", rest @ ..],
            ) => {
                self.need(kind, id)?;
                self.membership(method, &format!("{kind}/{id}/{list}"), list, rest, body)
            }
            (_, ["system-keys", rest @ ..]) => self.system_key(method, rest, body),
            (_, ["connections", rest @ ..]) => self.connection(who, method, rest, body),
            _ => Err(refusal(404, "NotFound", "Not found")),
        }
    }

    fn membership(
        &mut self,
        method: &str,
        route: &str,
        list: &str,
        rest: &[&str],
        body: &Value,
    ) -> Result<Reply, Reply> {
        let (scope, id_field) = match list {
            "groups" => ("DESTINATION", "id"),
            "connections" => ("CONNECTOR", "id"),
            _ => ("TEAM", "user_id"),
        };
        match (method, rest) {
            ("POST", []) => {
                let target = text(body, id_field);
                self.need(list, target)?;
                if self.find(route, target).is_some() {
                    return Err(refusal(409, "Conflict", "The role is already assigned"));
                }
                let item = json!({id_field: target, "role": self.role(body, scope)?, "created_at": Timestamp::now()});
                self.push(route, item.clone());
                Ok(success(201, item))
            }
            ("PATCH", [target]) => {
                self.set(route, target, json!({"role": self.role(body, scope)?}))
            }
            ("DELETE", [target]) => {
                self.need(route, target)?;
                self.remove(route, target);
                Ok((200, Value::Null))
            }
            _ => Err(refusal(404, "NotFound", "Not found")),
        }
    }

    fn system_key(&mut self, method: &str, rest: &[&str], body: &Value) -> Result<Reply, Reply> {
        let now = Timestamp::now();
        match (method, rest) {
            ("POST", [])
                if !text(body, "name")
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || c == '_') =>
            {
                Err(invalid("The name is not valid"))
            }
            ("POST", []) => {
                let (key, secret) = (self.new_id("apikey"), self.new_id("newsecret"));
                let item = json!({"name": body["name"], "permissions": body["permissions"], "key": key, "secret": secret, "updated_at": now, "expired_at": deadline(body)});
                Ok(self.create("system-keys", "key", item))
            }
            ("PATCH", [id]) => self.set(
                "system-keys",
                id,
                json!({"permissions": body["permissions"], "updated_at": now}),
            ),
            ("POST", [id, "rotate"]) => {
                let (secret, rotations) = (
                    self.new_id("newsecret"),
                    self.need("system-keys", id)?["rotations"]
                        .as_u64()
                        .unwrap_or_default()
                        + 1,
                );
                self.set(
                    "system-keys",
                    id,
                    json!({"secret": secret, "rotations": rotations, "updated_at": now, "expired_at": deadline(body)}),
                )?;
                Ok(success(200, self.need("system-keys", id)?.clone()))
            }
            _ => Err(refusal(404, "NotFound", "Not found")),
        }
    }

    fn connection(
        &mut self,
        who: &Who,
        method: &str,
        rest: &[&str],
        body: &Value,
    ) -> Result<Reply, Reply> {
        match (method, rest) {
            ("POST", []) => {
                let (group, schema) = (
                    self.need("groups", text(body, "group_id"))?["id"].clone(),
                    &body["config"]["schema"],
                );
                if self
                    .list("connections")
                    .iter()
                    .any(|other| other["group_id"] == group && other["schema"] == *schema)
                {
                    return Err(refusal(
                        409,
                        "Conflict",
                        "A connection with this schema already exists",
                    ));
                }
                let creator = if let Who::User(id) = who {
                    Some(id)
                } else {
                    None
                };
                let item = json!({
                    "group_id": group, "service": body["service"], "schema": schema, "config": body["config"], "connected_by": creator,
                    "paused": body["paused"] == true, "succeeded_at": null, "status": {"setup_state": "connected"},
                });
                Ok(self.create("connections", "connection", item))
            }
            // A resumed connection syncs at once.
            ("PATCH", [id]) if body["paused"] == false => self.set(
                "connections",
                id,
                json!({"paused": false, "succeeded_at": Timestamp::now()}),
            ),
            ("PATCH", [id]) => self.set("connections", id, json!({"paused": body["paused"]})),
            ("PATCH", [id, "schemas", schema, "tables", table]) => {
                let found = self
                    .schemas
                    .get_mut(*id)
                    .and_then(|config| config["schemas"].get_mut(schema)?["tables"].get_mut(table));
                found.ok_or_else(|| refusal(404, "NotFound_Table", "No such table"))?["enabled"] =
                    body["enabled"].clone();
                Ok(done())
            }
            _ => Err(refusal(404, "NotFound", "Not found")),
        }
    }
}
