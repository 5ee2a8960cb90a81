//! The jobs that run fivekeep unattended: GitHub Actions workflows, and crontab entries.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::document::render;
use crate::error::{Error, Result};
use crate::roster::read::directory::settings::Directory;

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

/// What a workflow has to know of the repository and the profile.
pub struct WorkflowContext<'a> {
    /// The account's folder, from the top of the repository.
    pub folder: &'a Path,
    pub directory: Option<&'a Directory>,
}

impl WorkflowContext<'_> {
    pub fn check(&self) -> Result<String> {
        self.fill(include_str!(
            "../../../assets/templates/scheduled-check.yml"
        ))
    }

    pub fn expiry(&self) -> Result<String> {
        self.fill(include_str!(
            "../../../assets/templates/scheduled-expiry.yml"
        ))
    }

    pub fn access(&self) -> Result<String> {
        self.fill(include_str!("../../../assets/templates/access.yml"))
    }

    /// A path in the account's folder as a YAML string, which a JSON string is too.
    fn path_of(&self, name: &str) -> String {
        let parts = self.folder.iter().map(|part| part.to_string_lossy());
        json!(parts.chain([name.into()]).join("/")).to_string()
    }

    /// GitHub's own syntax is that of the other templates, so these are filled in by their marks.
    fn fill(&self, source: &str) -> Result<String> {
        if self.folder.to_string_lossy().contains("${{") {
            return Err(Error::input(
                "GitHub would take the folder's name for an expression",
            ));
        }
        let settings = include_str!("../../../assets/templates/settings.yml");
        let install = include_str!("../../../assets/templates/install-steps.yml");
        let record = include_str!("../../../assets/templates/record-steps.yml");
        Ok(self
            .with_directory(source)
            .replace("# @SETTINGS@\n", settings)
            .replace("      # @INSTALL@\n", install)
            .replace("      # @RECORD@\n", record)
            .replace("@FOLDER@", &self.path_of("."))
            .replace("@ACCESS_FILE@", &self.path_of("access.toml"))
            .replace("@POSTED@", &self.path_of(".fivekeep/accounts")))
    }

    fn with_directory(&self, source: &str) -> String {
        let Some(settings) = self.directory else {
            return source
                .replace("@DIRECTORY@ ", "")
                .replace("      # @DIRECTORY_STEP@\n", "")
                .replace("          # @DIRECTORY_SECRET@\n", "");
        };
        let secret =
            "          FIVEKEEP_DIRECTORY_SECRET: ${{ secrets.FIVEKEEP_DIRECTORY_SECRET }}";
        let command = json!(format!(
            "fivekeep directory {}",
            shell_words::join(settings.arguments())
        ));
        if settings.command.is_some() {
            let step = format!(
                "      # Sign in here, so that the command can print a token.\n      - \
                 run: {command}\n        continue-on-error: true"
            );
            return source
                .replace("@DIRECTORY@", "--directory")
                .replace("          # @DIRECTORY_SECRET@\n", "")
                .replace("      # @DIRECTORY_STEP@", &step);
        }
        let step = format!(
            "      # Set this secret too, to the directory's credential.\n      - run: \
             {command}\n        continue-on-error: true\n        env:\n{secret}"
        );
        source
            .replace("@DIRECTORY@", "--directory")
            .replace("          # @DIRECTORY_SECRET@", secret)
            .replace("      # @DIRECTORY_STEP@", &step)
    }
}
