//! A lake's part of a destination's `config`. Its secrets have no field here, so they are dropped unread.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::wire::setting;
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

fn is_on(flag: &Value) -> bool {
    *flag == true || *flag == "true"
}

impl LakeConfig {
    /// `None` unless the service is a lake.
    pub fn of(&self, service: &str) -> Option<Lake> {
        LakeKind::of(service)?;
        let store = match (setting(&[&self.storage_provider]), service) {
            (_, "onelake") => Some("OneLake".into()),
            (Some(provider), _) => Some(if provider == "AWS" {
                "S3".into()
            } else {
                provider
            }),
            (None, "new_s3_datalake") => Some("S3".into()),
            (None, _) => (service == "adls").then(|| "ADLS".into()),
        };
        let path = [
            &self.bucket,
            &self.storage_account_name,
            &self.container_name,
            &self.prefix_path,
        ];
        let extras = [
            ("Glue", &self.should_maintain_tables_in_glue),
            ("Unity", &self.should_maintain_tables_in_databricks),
            ("BigLake", &self.should_maintain_tables_in_bqms),
            ("OneLake", &self.should_maintain_tables_in_one_lake),
        ];
        let of_catalog = |field: fn(&Catalog) -> &Value| {
            setting(&[field(self.polaris_catalog_configuration.as_ref()?)])
        };
        Some(Lake {
            store,
            path: Some(path.iter().filter_map(|part| setting(&[part])).join("/"))
                .filter(|path| !path.is_empty()),
            endpoint: of_catalog(|catalog| &catalog.polaris_server_endpoint),
            catalog: of_catalog(|catalog| &catalog.polaris_catalog),
            reader_id: of_catalog(|catalog| &catalog.client_id),
            extra_catalogs: extras
                .iter()
                .filter(|(_, flag)| is_on(flag))
                .map(|(name, _)| (*name).into())
                .collect(),
            retention: setting(&[&self.snapshot_retention_period])
                .map(|period| period.to_lowercase().replace('_', " ")),
            compute: (!self.is_dbt_compute_enabled.is_null())
                .then(|| is_on(&self.is_dbt_compute_enabled)),
        })
    }
}
