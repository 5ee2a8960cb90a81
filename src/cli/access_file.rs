//! `export` and `plan --access`.

use std::path::{Path, PathBuf};

use super::connect::Context;
use super::output::Answer;
use super::{plan, terminal};
use crate::app::{AccessRequest, Decisions, Removals, comment_on_failure, comment_on_plan};
use crate::error::{Exit, Result};
use crate::files;

#[derive(clap::Args)]
pub struct ExportArgs {
    /// The access file. One that is there already keeps its comments
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Following an access file")]
pub struct Following {
    /// Plan what makes the account match this file, in place of the pass
    #[arg(long, value_name = "FILE", conflicts_with = "steps")]
    pub access: Option<PathBuf>,
    /// Remove and lower nothing
    #[arg(long, requires = "access")]
    add_only: bool,
    /// Allow a plan that takes access from over five people, who are over a quarter of the account
    #[arg(long, requires = "access")]
    allow_many: bool,
    /// An earlier version of the access file. Only the edits made since then are applied
    #[arg(long, value_name = "FILE", requires = "access")]
    since: Option<PathBuf>,
    /// Also write Markdown for a comment on the pull request
    #[arg(long, value_name = "FILE", requires = "access")]
    summary: Option<PathBuf>,
}

pub async fn export(context: &mut Context, args: ExportArgs) -> Result<Exit> {
    let loaded = context.load_for_proof().await?;
    context
        .session
        .export_access(loaded.facts(), &args.output)?;
    let path = args.output.to_string_lossy();
    let next = format!(
        "Keep it in git. After an edit: {} plan --access {} -o plan.json",
        context.program(),
        shell_words::quote(&path)
    );
    Answer::files([&args.output])
        .footer([next])
        .print(context.format)
}

impl Following {
    fn removals(&self) -> Removals {
        if self.add_only {
            Removals::None
        } else if self.allow_many {
            Removals::Unlimited
        } else {
            Removals::Limited
        }
    }

    pub async fn plan(&self, context: &mut Context, path: &Path, output: &Path) -> Result<Exit> {
        let request = AccessRequest {
            path: path.into(),
            removals: self.removals(),
            since: self.since.clone(),
        };
        let decisions = context
            .connect()?
            .review_access(&request)
            .await
            .map(Decisions::new);
        if let Some(summary) = &self.summary {
            files::write(
                summary,
                decisions
                    .as_ref()
                    .map_or_else(comment_on_failure, comment_on_plan),
            )?;
        }
        let decisions = decisions?;
        let review = decisions.review();
        let exit = plan::save(context, review, output)?;
        for (id, hold) in decisions.objections() {
            if let Some(planned) = review.plan.operation(id) {
                terminal::note(format!(
                    "warning: `apply` will hold back \"{}\": {hold}",
                    planned.title
                ));
            }
        }
        Ok(exit)
    }
}
