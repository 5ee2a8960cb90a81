//! The checklist for single sign-on and SCIM, on the Harden tab.

use crate::{
    plan::sso::{Evidence, MILESTONES},
    tui::{
        content::{Line, Row, Sheet, Target, Tone, dim, plain, toned},
        state::State,
    },
};

pub fn row(state: &State) -> Row {
    let left = MILESTONES
        .iter()
        .filter(|milestone| milestone.id.attestation(state.facts()).is_none())
        .count();
    Row::new(
        Target::Sso,
        [
            plain("  SSO rollout"),
            plain(left.to_string()).ranked(left as i64),
        ],
    )
}

pub fn fill(sheet: &mut Sheet, state: &State) {
    let facts = state.facts();
    sheet.titled("Single sign-on and SCIM");
    sheet.push(dim("In this order, nobody is locked out. The API shows none of these settings, so enter records your dated word; what can be checked is."));
    sheet.gap();
    sheet.table(MILESTONES.iter().map(|milestone| {
        let (stage, word) = (milestone.id, milestone.id.attestation(facts));
        let status = toned(
            stage.status(facts),
            if word.is_some() {
                Tone::Good
            } else {
                Tone::Plain
            },
        );
        let said = word.map_or(dim(&milestone.how), |word| {
            dim(format!("attested on {} by {}", word.date, word.by))
        });
        let checked = stage.evidence(facts).map(|evidence| match &evidence {
            Evidence::Holds(text) => toned(format!("checked: {text}"), Tone::Good),
            Evidence::Fails(text) => toned(format!("not yet: {text}"), Tone::Bad),
            Evidence::Lacks(text) => toned(format!("not checked: {text}"), Tone::Warn),
        });
        let below = [said]
            .into_iter()
            .chain(checked)
            .map(|piece| vec![piece])
            .collect();
        Line {
            below,
            ..Line::new([status], [toned(&milestone.title, Tone::Strong)])
                .about(Target::Milestone(stage))
        }
    }));
}
