//! Connections, and the tables that each syncs.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::fields::{flag, non_empty, or_default, time};
use crate::account::{
    ConnectionId, DestinationId, {self as domain},
};

#[derive(Deserialize)]
pub struct Connection {
    pub id: ConnectionId,
    group_id: DestinationId,
    schema: Option<String>,
    service: Option<String>,
    paused: Option<bool>,
    connected_by: Option<String>,
    #[serde(default, deserialize_with = "time")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    succeeded_at: Option<Timestamp>,
    status: Option<Status>,
    config: Option<PlatformConfig>,
}

#[derive(Deserialize)]
struct Status {
    setup_state: Option<String>,
}

#[derive(Deserialize)]
struct PlatformConfig {
    #[serde(default)]
    is_account_level_connector: Value,
}

impl From<Connection> for domain::Connection {
    fn from(wire: Connection) -> Self {
        let setup_state = wire
            .status
            .and_then(|status| status.setup_state)
            .unwrap_or_default();
        let account_level = wire
            .config
            .and_then(|config| flag(&config.is_account_level_connector));
        Self {
            just_resumed: false,
            name: non_empty(wire.schema).unwrap_or_else(|| wire.id.to_string()),
            id: wire.id,
            destination: wire.group_id,
            service: wire.service.unwrap_or_default(),
            paused: wire.paused == Some(true),
            broken: setup_state.eq_ignore_ascii_case("broken"),
            incomplete: setup_state.eq_ignore_ascii_case("incomplete"),
            created_by: non_empty(wire.connected_by),
            created_at: wire.created_at,
            succeeded_at: wire.succeeded_at,
            account_level,
            schema: None,
        }
    }
}

#[derive(Deserialize)]
pub struct Schemas {
    schema_change_handling: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    schemas: BTreeMap<String, Node>,
}

/// A schema or one of its tables.
#[derive(Deserialize)]
struct Node {
    name_in_destination: Option<String>,
    enabled: Option<bool>,
    #[serde(default, deserialize_with = "or_default")]
    tables: BTreeMap<String, Node>,
    #[serde(default)]
    enabled_patch_settings: Value,
}

impl Node {
    fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    fn can_be_switched(&self) -> bool {
        self.enabled_patch_settings["allowed"] != false
    }

    fn destination_name(&self, source_name: &str) -> String {
        self.name_in_destination
            .as_deref()
            .unwrap_or(source_name)
            .to_owned()
    }
}

impl From<Schemas> for domain::Schema {
    fn from(wire: Schemas) -> Self {
        let mut tables = Vec::new();
        for (schema_name, schema) in &wire.schemas {
            for (table_name, table) in &schema.tables {
                tables.push(domain::Table {
                    schema: schema_name.clone(),
                    name: table_name.clone(),
                    lands_in: (
                        schema.destination_name(schema_name),
                        table.destination_name(table_name),
                    ),
                    enabled: schema.is_enabled() && table.is_enabled(),
                    fixed: !schema.is_enabled() || !table.can_be_switched(),
                });
            }
        }
        Self {
            tables,
            on_change: wire.schema_change_handling,
        }
    }
}
