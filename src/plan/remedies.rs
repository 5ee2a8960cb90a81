//! What can be done about each finding. The first remedy is the recommended one.

use std::collections::HashMap;

use itertools::Itertools;

use super::{
    Change, Premise, Proof, Proposal, Removal, Task, free_name, keys, moves::Mover, offboard,
};
use crate::{
    account::{
        Account, Caller, DestinationId, Holder, Key, KeyId, Level, Object, Scope, TEAM_MANAGER,
        TEAM_MEMBER, TeamId, User, UserId,
    },
    checks::{Allowance, Check, Facts, Finding, Severity, Status},
    policy::{Edit, Environment, Label, Setting},
};

#[derive(Clone, Debug)]
pub struct Remedy {
    pub label: String,
    pub action: Action,
    /// Whether the pass takes it without being asked.
    pub by_default: bool,
    /// Why it is not taken by default, or what to know before it is.
    pub caution: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Stage(Box<Proposal>),
    /// A decision for the policy file.
    Decide(Vec<Edit>),
    Save(Document),
    /// Needs answers that only a person has.
    Ask(Question),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Describe(Object),
    NarrowKey(KeyId),
    ReplaceKey(KeyId),
    RotateKey(KeyId),
    NewKey,
    Promote,
    Analysts,
    PlatformDestination,
    Rules,
    Setup,
    Job(UserId),
    Register(DestinationId),
    AccessReview,
}

/// A file that the pass writes beside the policy.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Document {
    ChangeReview,
    ScheduledCheck,
    Rules,
}

impl Remedy {
    fn new(label: impl Into<String>, action: Action) -> Self {
        Self {
            label: label.into(),
            action,
            by_default: false,
            caution: None,
        }
    }

    fn ask(label: &str, question: Question) -> Self {
        Self::new(label, Action::Ask(question))
    }

    fn stage(proposal: Proposal) -> Self {
        Self::new(proposal.title.clone(), Action::Stage(Box::new(proposal)))
    }

    /// Taken by default, unless there is an objection.
    fn unless(self, objection: Option<&str>) -> Self {
        Self {
            by_default: objection.is_none(),
            caution: objection.map(Into::into).or(self.caution),
            ..self
        }
    }

    pub fn proposal(&self) -> Option<&Proposal> {
        if let Action::Stage(proposal) = &self.action {
            Some(proposal)
        } else {
            None
        }
    }
}

/// Proposes remedies for findings that were all made on the same state of the account.
pub struct Adviser<'a> {
    facts: Facts<'a>,
    mover: Mover<'a>,
    rosters: HashMap<&'a TeamId, Vec<&'a User>>,
}

impl<'a> Adviser<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        Self {
            facts,
            mover: Mover::new(facts),
            rosters: facts.account.members_by_team(),
        }
    }

    pub fn remedies(&mut self, finding: &Finding) -> Vec<Remedy> {
        let account = self.facts.account;
        let mut remedies = match &finding.object {
            Object::User(id) => account
                .users
                .get(id)
                .map(|user| self.for_user(finding, user)),
            Object::Key(id) => account.keys.get(id).map(|key| for_key(finding.check, key)),
            _ => Some(self.for_account(finding)),
        }
        .unwrap_or_default();
        for remedy in &mut remedies {
            remedy.by_default &=
                finding.status == Status::Open && finding.severity > Severity::Info;
            if let Action::Stage(proposal) = &mut remedy.action {
                **proposal = std::mem::take(&mut **proposal).answering(finding);
            }
        }
        remedies
    }

    /// Why this person is never removed or lowered without being asked.
    fn sheltered(&self, user: &User) -> Option<&'static str> {
        let Facts {
            account, policy, ..
        } = self.facts;
        match () {
            () if account.caller == Caller::User(user.id.clone()) => Some("This is you."),
            () if policy.is_break_glass(user) => Some("This is a break-glass user."),
            () => policy
                .is_service(user)
                .then_some("This is a service user: something may depend on it."),
        }
    }

    fn offboarding(
        &self,
        user: &User,
        premises: &[Premise],
        objection: Option<&str>,
    ) -> Vec<Remedy> {
        let remedy = |removal| {
            Remedy::stage(Proposal {
                premises: premises.to_vec(),
                ..offboard(self.facts, user, removal)
            })
        };
        let caution = (user.has_api_key.is_none() && !user.invited).then(|| {
            "Fivetran does not say whether they hold an API key. If they do, whatever uses it will stop.".into()
        });
        let keep = (!user.grants.is_empty()).then(|| remedy(Removal::KeepUser));
        [Remedy {
            caution,
            ..remedy(Removal::Delete)
        }
        .unless(self.sheltered(user).or(objection))]
        .into_iter()
        .chain(keep)
        .collect()
    }

    fn for_user(&mut self, finding: &Finding, user: &User) -> Vec<Remedy> {
        let Facts {
            account, policy, ..
        } = self.facts;
        match finding.check {
            Check::DormantUser | Check::StaleInvitation | Check::SuspendedUser => {
                let away = Premise::StillAway {
                    user: user.id.clone(),
                    logged_in_at: user.logged_in_at,
                    invited: user.invited,
                    suspended: user.suspended,
                };
                let objection = (user.has_api_key == Some(true)).then_some(
                    "They hold an API key, and using it does not count as a login. Find out what uses it first.",
                );
                self.offboarding(user, &[away], objection)
            }
            Check::TooManyAdmins => {
                let caution = (user.has_api_key == Some(true))
                    .then(|| "Their API key loses the same power.".into());
                vec![
                    Remedy {
                        caution,
                        ..Remedy::stage(self.mover.demote(user))
                    }
                    .unless(self.sheltered(user)),
                ]
            }
            Check::BreakGlassUnfit => vec![
                Remedy::ask("Change who the break-glass users are", Question::Setup),
                Remedy::stage(super::moves::promote(account, user)),
            ],
            Check::KeyPersonal | Check::AdminPersonalKey | Check::TerraformKeyMissing => {
                vec![Remedy::ask(
                    "Create a system key to use instead",
                    Question::NewKey,
                )]
            }
            Check::RosterLeft => self.offboarding(user, &[], None),
            Check::RosterUnknown => self.offboarding(user, &[], Some("Find out who it is first.")),
            Check::EndDate => {
                let record = Remedy::ask(
                    "Record their job and last day",
                    Question::Job(user.id.clone()),
                );
                match policy
                    .people
                    .get(&user.email)
                    .and_then(|note| note.end_date)
                {
                    Some(_) => self
                        .offboarding(user, &[], None)
                        .into_iter()
                        .chain([record])
                        .collect(),
                    None => vec![record],
                }
            }
            Check::JobExceeded => {
                let changes = Allowance::of(self.facts, user).map(|allowed| {
                    self.mover
                        .limit(user, |id| allowed.most(id), |role| allowed.permits(role))
                });
                let title = format!(
                    "Lower {} to what the job {} allows",
                    user.email,
                    policy.job_of(user).unwrap_or_default()
                );
                let lower = changes.map(|changes| {
                    Remedy::stage(Proposal::new(title, changes)).unless(self.sheltered(user))
                });
                lower
                    .into_iter()
                    .chain([Remedy::ask(
                        "Give them another job",
                        Question::Job(user.id.clone()),
                    )])
                    .collect()
            }
            Check::SpenderUnapproved => vec![Remedy::ask(
                "Say who may create connections",
                Question::Rules,
            )],
            Check::ManagerAppointsAdmins => {
                let managed = user.teams().filter(|(team, role)| {
                    account.roles.is(role, TEAM_MANAGER) && account.is_admin_team(team)
                });
                let changes = managed.map(|(team, _)| {
                    Change::role(
                        account,
                        Holder::User(user.id.clone()),
                        Scope::Team(team.clone()),
                        Some(TEAM_MEMBER.into()),
                    )
                });
                vec![
                    Remedy::stage(Proposal::new(
                        format!("Make {} a plain member", user.email),
                        changes.collect(),
                    ))
                    .unless(self.sheltered(user)),
                ]
            }
            Check::DirectGrant if policy.has_teams(account) => {
                let own = (account.caller == Caller::User(user.id.clone()))
                    .then_some("Fivetran may refuse to let you change your own roles.");
                vec![Remedy::stage(self.mover.roles_to_teams(user)).unless(own)]
            }
            Check::DirectConnectionGrant if policy.has_teams(account) => {
                vec![Remedy::stage(self.mover.connections_into_team(user))]
            }
            Check::AnalystEditsProd => {
                let reaches = account.reaches(&user.grants);
                let guessed = reaches.iter().any(|(id, reach)| {
                    reach.can_change()
                        && policy.label(account, id) == Label::Guessed(Environment::Prod)
                });
                let changes = self.mover.limit(
                    user,
                    |id| {
                        Some(if policy.label(account, id).is_prod() {
                            Level::View
                        } else {
                            Level::Manage
                        })
                    },
                    |_| true,
                );
                let objection = self
                    .sheltered(user)
                    .or(guessed.then_some("Confirm first that these destinations are prod."));
                vec![
                    Remedy::stage(Proposal::new(
                        format!("Let {} only view prod", user.email),
                        changes,
                    ))
                    .unless(objection),
                ]
            }
            _ => Vec::new(),
        }
    }

    fn for_account(&mut self, finding: &Finding) -> Vec<Remedy> {
        let Facts {
            account, policy, ..
        } = self.facts;
        let elsewhere = Remedy::ask(
            "Create one in a destination of your choice",
            Question::PlatformDestination,
        );
        match (finding.check, &finding.object) {
            (Check::AnalystEditsProd, _) => {
                vec![Remedy::ask("Say who the analysts are", Question::Analysts)]
            }
            _ if finding.status == Status::Unknown => Vec::new(),
            (Check::TooFewAdmins, _) => vec![Remedy::ask("Promote someone", Question::Promote)],
            (Check::BreakGlassUnfit, _) => vec![Remedy::ask(
                "Change who the break-glass users are",
                Question::Setup,
            )],
            (Check::TeamSpansDestinations, Object::Team(id)) => {
                let members = self.rosters.get(id).map(Vec::as_slice).unwrap_or_default();
                let objection = members
                    .is_empty()
                    .then_some("It has no members, so this would only empty it.");
                account
                    .teams
                    .get(id)
                    .map(|team| Remedy::stage(self.mover.split(team, members)).unless(objection))
                    .into_iter()
                    .collect()
            }
            (Check::DestinationUnlabelled, Object::Destination(id)) => {
                let guess = policy.label(account, id).environment();
                let label = |environment: Environment| {
                    let edit = Edit::set(
                        &["destinations", &finding.subject, "environment"],
                        Setting::Text(environment.to_string()),
                    );
                    Remedy {
                        by_default: guess == Some(environment),
                        ..Remedy::new(
                            format!("Label it {environment}"),
                            Action::Decide(vec![edit]),
                        )
                    }
                };
                <Environment as strum::IntoEnumIterator>::iter()
                    .sorted_by_key(|environment| Some(*environment) != guess)
                    .map(label)
                    .collect()
            }
            (Check::SharedEnvironment, _) => {
                let how = "In Fivetran: Destinations > Add destination, with a database of its own. Then recreate the dev connections there.";
                vec![task(Task::new(
                    format!("Separate dev from prod in {}", finding.subject),
                    how,
                ))]
            }
            (Check::PlatformConnectorOff, Object::Connection(id)) => match account
                .connections
                .get(id)
            {
                Some(found) if found.paused && !found.broken => {
                    let resume = Change::SetPaused {
                        connection: id.clone(),
                        paused: false,
                    };
                    vec![
                        Remedy::stage(Proposal::new("Resume it; its rows are free", vec![resume]))
                            .unless(None),
                    ]
                }
                _ => {
                    let repair = Task::new(
                        format!("Repair the Platform Connector {}", finding.subject),
                        "In Fivetran: Connections > the connection > Status.",
                    );
                    vec![task(repair).unless(None), elsewhere]
                }
            },
            (Check::PlatformConnectorOff, _) => {
                let sizes = account
                    .connections
                    .values()
                    .counts_by(|connection| &connection.destination);
                let usable = account
                    .destinations
                    .values()
                    .filter(|destination| destination.service.is_some());
                let busiest = usable.min_by_key(|destination| {
                    (
                        std::cmp::Reverse(sizes.get(&destination.id)),
                        &destination.name,
                    )
                });
                busiest
                    .map(|found| {
                        vec![
                            Remedy::stage(platform_connector(account, &found.id)).unless(None),
                            elsewhere,
                        ]
                    })
                    .unwrap_or_default()
            }
            (Check::LogExportOff, _) if policy.has_teams(account) => {
                let how = "In Fivetran: Account Settings > External Logging. You need your log service's credentials.";
                vec![task(Task {
                    proof: Proof::LogExport,
                    ..Task::new("Connect a log service for the whole account", how)
                })]
            }
            (Check::ChangeReviewMissing, _) => {
                vec![
                    Remedy::new(
                        "Save the query beside the policy",
                        Action::Save(Document::ChangeReview),
                    )
                    .unless(None),
                ]
            }
            (Check::ScheduledCheckMissing, _) => vec![
                Remedy::new(
                    "Save a workflow and a cron line",
                    Action::Save(Document::ScheduledCheck),
                )
                .unless(None),
            ],
            (Check::NoWrittenRule, _) => vec![Remedy::ask("Write the rule", Question::Rules)],
            (Check::EmptyTeam, Object::Team(id)) => account
                .teams
                .get(id)
                .map(|team| Remedy::stage(super::moves::delete_team(account, team)).unless(None))
                .into_iter()
                .collect(),
            (Check::ApprovalMissing | Check::CreatorGone | Check::CostUnowned, object) => {
                vec![Remedy::ask(
                    "Record its owner and approval",
                    Question::Describe(object.clone()),
                )]
            }
            (Check::LakeUnrecorded | Check::LakeOverdue, Object::Destination(id)) => {
                vec![Remedy::ask(
                    "Edit the register of its credentials",
                    Question::Register(id.clone()),
                )]
            }
            (Check::ReviewOverdue, _) => vec![Remedy::ask(
                "Begin the access review",
                Question::AccessReview,
            )],
            (Check::ExceptionExpired, _) => {
                let theirs = finding.expired_exception.iter();
                vec![Remedy::new(
                    "Remove it",
                    Action::Decide(
                        theirs
                            .map(|found| Edit::Unexcept {
                                check: found.check.clone(),
                                subject: found.subject.clone(),
                            })
                            .collect(),
                    ),
                )]
            }
            _ => Vec::new(),
        }
    }
}

fn task(task: Task) -> Remedy {
    Remedy::stage(Proposal {
        title: format!("Task: {}", task.what),
        tasks: vec![task],
        ..Proposal::default()
    })
}

/// A key may be running production, so none of these is ever taken by default.
fn for_key(check: Check, key: &Key) -> Vec<Remedy> {
    let id = || key.id.clone();
    let describe = Remedy::ask(
        "Name its system and owner",
        Question::Describe(Object::Key(id())),
    );
    let narrow = Remedy::ask("Narrow it", Question::NarrowKey(id()));
    let replace = Remedy::ask(
        "Replace it: create, switch over, retire",
        Question::ReplaceKey(id()),
    );
    let rotate = Remedy::ask(
        "Rotate it, cutting off the old secret at once",
        Question::RotateKey(id()),
    );
    let (quarantine, delete) = (
        Remedy::stage(keys::quarantine(key)),
        Remedy::stage(keys::delete(key)),
    );
    match check {
        _ if key.rules.is_none() => vec![describe, delete],
        _ if key.is_quarantined() => vec![delete],
        Check::KeyUnowned => vec![describe, quarantine, delete],
        Check::KeyShared | Check::TerraformKeyMissing => {
            vec![
                Remedy::ask("Create a key for one of its systems", Question::NewKey),
                describe,
            ]
        }
        Check::KeyTooBroad => vec![narrow, replace, quarantine, delete],
        Check::KeyUnused => vec![quarantine, delete],
        Check::KeyPersonal => vec![describe, replace, quarantine, delete],
        _ => vec![replace, rotate],
    }
}

pub fn platform_connector(account: &Account, destination: &DestinationId) -> Proposal {
    let nth = |n| {
        if n == 1 {
            "fivetran_account_metadata".to_owned()
        } else {
            format!("fivetran_account_metadata_{n}")
        }
    };
    let schema = free_name(nth, |name| {
        account
            .connections_in(destination)
            .any(|connection| connection.name == name)
    });
    let title = format!(
        "Create a Platform Connector in {}; its rows are free",
        account.destination_name(destination)
    );
    Proposal::new(
        title,
        vec![Change::CreatePlatformConnector {
            connection: format!("new:{schema}").into(),
            destination: destination.clone(),
            schema,
        }],
    )
}
