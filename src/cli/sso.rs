//! `sso`: the checklist for single sign-on and SCIM.

use std::path::PathBuf;

use serde_json::json;

use super::{args::one_of, connect::Context, output::Answer, roster::Reading};
use crate::{
    checks::{CheckInputs, Facts},
    error::{Exit, Result},
    plan::sso::{MILESTONES, Stage},
};

#[derive(clap::Args)]
pub struct Args {
    /// Attest, with your name and today's date, that this stage is done
    #[arg(long, value_name = "STAGE", value_parser = one_of::<Stage>())]
    done: Option<Stage>,
    /// What to record with it, such as a ticket
    #[arg(long, requires = "done")]
    note: Option<String>,
    /// The address of the test user, who is no administrator
    #[arg(long, value_name = "USER", requires = "done")]
    test_user: Option<String>,
    /// An export from the identity provider, with groups, to compare with the teams
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let inputs = CheckInputs {
        roster: args
            .roster
            .map(|file| args.reading.read(&file))
            .transpose()?,
        ..CheckInputs::default()
    };
    let mut loaded = context.load().await?;
    if let Some(stage) = args.done {
        let facts = Facts {
            inputs: &inputs,
            ..loaded.facts()
        };
        let edits = stage.attest(
            facts,
            args.test_user.as_deref(),
            &args.note.unwrap_or_default(),
        )?;
        loaded.policy = context.session.decide(&loaded.account.id, &edits)?.into();
    }
    let facts = Facts {
        inputs: &inputs,
        ..loaded.facts()
    };
    let rows = MILESTONES.iter().map(|milestone| {
        let stage = milestone.id;
        json!({
            "stage": stage.to_string(), "status": stage.status(facts), "title": milestone.title, "how": milestone.how,
            "attested": stage.attestation(facts).map(|word| format!("{} by {}", word.date, word.by)),
            "checked": stage.evidence(facts).map(|evidence| evidence.text().to_owned()),
        })
    });
    let next = MILESTONES
        .iter()
        .find(|milestone| milestone.id.attestation(facts).is_none());
    let next = next.into_iter().flat_map(|next| {
        [
            format!("Next: {}", next.how),
            format!(
                "Then: {} sso --done {}{}",
                context.program(),
                next.id,
                flags(next.id)
            ),
        ]
    });
    Answer::new(&["stage", "status", "title", "attested", "checked"], rows)
        .about(&loaded.account)
        .footer(next)
        .print(context.format)
}

fn flags(stage: Stage) -> &'static str {
    match stage {
        Stage::TestUser => " --test-user ADDRESS",
        Stage::Groups => " --roster FILE",
        Stage::SsoOnly => " --note 'where the break-glass procedure is'",
        Stage::Saml | Stage::Scim => "",
    }
}
