//! `sso`: the checklist for single sign-on and SCIM.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::args::one_of;
use super::connect::Context;
use super::output::Answer;
use super::roster::Reading;
use crate::error::{Exit, Result};
use crate::facts::Facts;
use crate::hardening::sso::{MILESTONES, Milestone, Stage};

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
    /// An export from the identity provider, with groups, to compare with the teams [default: the
    /// profile's directory]
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let session = &context.session;
    let file = args
        .reading
        .read_if_given(session, args.roster.as_deref())?;
    let mut loaded = context.load().await?;
    let session = &context.session;
    if let Some(roster) = file {
        loaded.set_roster(roster);
    } else if session.has_directory() {
        loaded.set_roster(session.read_directory(&loaded.account).await?.into());
    }
    if let Some(stage) = args.done {
        let note = args.note.unwrap_or_default();
        let edits = stage.attest(loaded.facts(), args.test_user.as_deref(), &note)?;
        loaded.policy = session.decide(&loaded.account.id, &edits)?.into();
    }
    let facts = loaded.facts();
    let rows = MILESTONES.iter().map(|milestone| row(facts, milestone));
    Answer::new(&["stage", "status", "title", "attested", "checked"], rows)
        .about(&loaded.account)
        .footer(what_is_next(facts, &context.program()))
        .print(context.format)
}

fn row(facts: Facts, milestone: &Milestone) -> Value {
    let stage = milestone.id;
    let attested = stage
        .attestation(facts)
        .map(|attestation| format!("{} by {}", attestation.date, attestation.by));
    json!({
        "stage": stage.to_string(),
        "status": stage.status(facts).to_string(),
        "title": milestone.title,
        "how": milestone.how,
        "attested": attested,
        "checked": stage.evidence(facts).map(|evidence| evidence.text().to_owned()),
    })
}

/// How to do the first stage that nobody has attested, and the command that attests it.
fn what_is_next(facts: Facts, program: &str) -> Vec<String> {
    let is_open = |milestone: &&Milestone| milestone.id.attestation(facts).is_none();
    let Some(next) = MILESTONES.iter().find(is_open) else {
        return Vec::new();
    };
    let stage = next.id;
    vec![
        format!("Next: {}", next.how),
        format!(
            "Then: {program} sso --done {stage}{}",
            flags_to_attest(stage)
        ),
    ]
}

fn flags_to_attest(stage: Stage) -> &'static str {
    match stage {
        Stage::TestUser => " --test-user ADDRESS",
        Stage::Groups => " [--roster FILE]",
        Stage::SsoOnly => " --note 'where the break-glass procedure is'",
        Stage::Saml | Stage::Scim => "",
    }
}
