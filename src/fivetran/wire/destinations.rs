//! Groups, and the destination that each may have.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::fields::{first_text, or_default, time};
use super::lake::LakeConfig;
use crate::account::{
    DestinationId, {self as domain},
};

#[derive(Deserialize)]
pub struct Group {
    pub id: DestinationId,
    pub name: Option<String>,
    #[serde(default, deserialize_with = "time")]
    pub created_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct Destination {
    pub id: DestinationId,
    pub group_id: Option<DestinationId>,
    pub service: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub config: Config,
}

/// The few settings that say where data lands. Their types vary by service.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    host: Value,
    server_host_name: Value,
    port: Value,
    database: Value,
    project_id: Value,
    catalog: Value,
    default_virtual_warehouse: Value,
    http_path: Value,
    data_set_location: Value,
    #[serde(flatten)]
    pub lake: LakeConfig,
}

impl Config {
    pub fn site(&self) -> domain::Site {
        domain::Site {
            host: first_text(&[&self.host, &self.server_host_name]),
            // A number or a text.
            port: self.port.to_string().trim_matches('"').parse().ok(),
            database: first_text(&[&self.database, &self.project_id, &self.catalog]),
            compute: first_text(&[&self.default_virtual_warehouse, &self.http_path]),
            location: first_text(&[&self.data_set_location]),
        }
    }
}
