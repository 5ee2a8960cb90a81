//! The jobs that run fivekeep unattended: GitHub Actions workflows, and crontab entries.

use std::path::Path;

use serde_json::{Value, json};

use super::template::render;
use crate::error::Result;
use crate::store::Directory;

/// Where and as whom a crontab entry runs.
pub struct CronContext<'a> {
    pub program: &'a Path,
    pub profile: &'a str,
    pub policy: &'a Path,
    pub has_directory: bool,
}

impl CronContext<'_> {
    fn values(&self) -> Value {
        json!({
            "folder": self.policy.parent().unwrap_or(Path::new("")).to_string_lossy(),
            "program": self.program.to_string_lossy(),
            "profile": self.profile, "has_directory": self.has_directory,
            "policy": self.policy.file_name().unwrap_or_default().to_string_lossy(),
        })
    }

    pub fn check(&self) -> Result<String> {
        render!("scheduled-check.cron", self.values())
    }

    pub fn expiry(&self) -> Result<String> {
        render!("scheduled-expiry.cron", self.values())
    }
}

pub fn check_workflow(directory: Option<&Directory>) -> String {
    let plain = workflow(include_str!("../../assets/templates/scheduled-check.yml"));
    let Some(settings) = directory else {
        return plain
            .replace("@DIRECTORY@ ", "")
            .replace("      # @DIRECTORY_STEP@\n", "")
            .replace("          # @DIRECTORY_SECRET@\n", "");
    };
    let secret = "          FIVEKEEP_DIRECTORY_SECRET: ${{ secrets.FIVEKEEP_DIRECTORY_SECRET }}";
    // JSON's strings are YAML's too.
    let command = json!(format!(
        "fivekeep directory {}",
        shell_words::join(settings.arguments())
    ));
    let step = format!(
        "      # Set this secret too, to the directory's credential.\n      - run: \
         {command}\n        env:\n{secret}"
    );
    plain
        .replace("@DIRECTORY@", "--directory")
        .replace("          # @DIRECTORY_SECRET@", secret)
        .replace("      # @DIRECTORY_STEP@", &step)
}

pub fn expiry_workflow() -> String {
    workflow(include_str!("../../assets/templates/scheduled-expiry.yml"))
}

pub fn access_workflow() -> String {
    workflow(include_str!("../../assets/templates/access.yml"))
}

/// GitHub's own syntax is that of the other templates, and no name from the account goes in here.
fn workflow(source: &str) -> String {
    let install = include_str!("../../assets/templates/install-steps.yml");
    let expire = include_str!("../../assets/templates/expire-steps.yml");
    source
        .replace("      # @EXPIRE@", expire.trim_end())
        .replace("      # @INSTALL@", install.trim_end())
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
}
