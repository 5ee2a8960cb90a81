//! A lake's part of a destination's `config`. Its secrets have no field here, so they are dropped
//! unread.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::fields::{first_text, flag};
use crate::account::{Lake, LakeKind};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LakeConfig {
    storage_provider: Value,
    bucket: Value,
    storage_account_name: Value,
    container_name: Value,
    prefix_path: Value,
    snapshot_retention_period: Value,
    should_maintain_tables_in_glue: Value,
    should_maintain_tables_in_databricks: Value,
    should_maintain_tables_in_bqms: Value,
    should_maintain_tables_in_one_lake: Value,
    is_dbt_compute_enabled: Value,
    #[serde(alias = "polarisCatalogConfiguration")]
    polaris_catalog_configuration: Option<Catalog>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Catalog {
    #[serde(alias = "polarisServerEndpoint")]
    polaris_server_endpoint: Value,
    #[serde(alias = "polarisCatalog")]
    polaris_catalog: Value,
    #[serde(alias = "clientId")]
    client_id: Value,
}

impl LakeConfig {
    /// `None` unless the service is a lake.
    pub fn to_lake(&self, service: &str) -> Option<Lake> {
        LakeKind::of(service)?;
        let catalog = self.polaris_catalog_configuration.as_ref();
        let retention = first_text(&[&self.snapshot_retention_period]);
        Some(Lake {
            store: self.store(service),
            path: self.path(),
            endpoint: catalog.and_then(|catalog| first_text(&[&catalog.polaris_server_endpoint])),
            catalog: catalog.and_then(|catalog| first_text(&[&catalog.polaris_catalog])),
            reader_id: catalog.and_then(|catalog| first_text(&[&catalog.client_id])),
            extra_catalogs: self.extra_catalogs(),
            retention: retention.map(|period| period.to_lowercase().replace('_', " ")),
            compute: flag(&self.is_dbt_compute_enabled),
        })
    }

    fn store(&self, service: &str) -> Option<String> {
        if service == "onelake" {
            return Some("OneLake".into());
        }
        let store = match self.storage_provider.as_str().unwrap_or_default() {
            "AWS" => "S3",
            "" if service == "new_s3_datalake" => "S3",
            "" if service == "adls" => "ADLS",
            "" => return None,
            provider => provider,
        };
        Some(store.into())
    }

    fn path(&self) -> Option<String> {
        let parts = [
            &self.bucket,
            &self.storage_account_name,
            &self.container_name,
            &self.prefix_path,
        ];
        let path = parts
            .iter()
            .filter_map(|part| first_text(&[part]))
            .join("/");
        (!path.is_empty()).then_some(path)
    }

    fn extra_catalogs(&self) -> Vec<String> {
        let switches = [
            ("Glue", &self.should_maintain_tables_in_glue),
            ("Unity", &self.should_maintain_tables_in_databricks),
            ("BigLake", &self.should_maintain_tables_in_bqms),
            ("OneLake", &self.should_maintain_tables_in_one_lake),
        ];
        switches
            .iter()
            .filter(|(_, switch)| flag(switch) == Some(true))
            .map(|(name, _)| (*name).into())
            .collect()
    }
}
