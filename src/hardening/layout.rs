//! The teams as step 4's proposals would leave them.

use itertools::Itertools;

use super::Advice;
use crate::account::Account;
use crate::facts::Facts;
use crate::plan::{PlanBuilder, moves};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum TeamFate {
    New,
    Deleted,
    Changed,
    #[strum(to_string = "")]
    Unchanged,
}

#[derive(Clone, Debug)]
pub struct TeamOutlook {
    pub fate: TeamFate,
    pub name: String,
    /// The name that fivekeep would give it, under which the policy keeps another.
    pub usual_name: String,
    pub members: usize,
    /// Its roles, in words.
    pub holds: String,
}

/// `today` is the account as it is, and `facts` has it as the earlier steps leave it.
pub(super) fn outlook(today: &Account, facts: Facts, advice: &[Advice]) -> Vec<TeamOutlook> {
    let mut builder = PlanBuilder::new(facts);
    for staged in advice
        .iter()
        .filter_map(|advice| advice.proposal()?.staged())
    {
        // An empty team that someone joins is not deleted after all.
        builder.add_if_possible(staged);
    }
    let after = builder.projected().account;
    let members_today = today.members_by_team();
    let members_after = after.members_by_team();
    let mut teams = Vec::new();
    for id in today.teams.keys().merge(after.teams.keys()).dedup() {
        let members = members_after.get(id).map_or(0, Vec::len);
        let had_members = members_today.get(id).map_or(0, Vec::len);
        let (fate, team) = match (today.teams.get(id), after.teams.get(id)) {
            (None, Some(new)) => (TeamFate::New, new),
            (Some(old), None) => (TeamFate::Deleted, old),
            (Some(old), Some(new)) if old == new && members == had_members => {
                (TeamFate::Unchanged, new)
            }
            (_, Some(new)) => (TeamFate::Changed, new),
            (None, None) => continue,
        };
        teams.push(TeamOutlook {
            fate,
            name: team.name.clone(),
            usual_name: moves::name_for(after, &team.grants.clone().into_iter().collect()),
            members,
            holds: after.describe_grants(&team.grants),
        });
    }
    teams.sort_by(|a, b| (a.fate, &a.name).cmp(&(b.fate, &b.name)));
    teams
}
