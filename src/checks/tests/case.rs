//! An account on which no check fires, and for each check a way to spoil it.

use std::sync::Arc;

use jiff::ToSpan;

use crate::access_file::AccessFile;
use crate::account::sample::{
    ago, now, {self},
};
use crate::account::{
    ADMINISTRATOR, Account, Connection, Holder, Key, LogService, PLATFORM_SERVICE, Permit, Rule,
    Schema, Scope, User,
};
use crate::activity::Uses;
use crate::checks::{Check, Finding, Status};
use crate::cost::tests::usage;
use crate::facts::{Facts, Inputs, LakeLoss};
use crate::policy::Policy;
use crate::roster::{Roster, RosterRow};
use crate::text;

const POLICY: &str = r#"
adopted = 2026-06-01
break_glass = ["boss@t.example"]
terraform = ["tf"]
exceptions = []
cost = {}
rules.create_connections = ["platform-lead"]
rules.create_destinations = ["platform-lead"]
rules.approvers = ["me@t.example"]
destinations.prod = { environment = "prod" }
destinations.dev = { environment = "dev" }
destinations.lake = { environment = "prod" }
people = { "me@t.example" = { job = "platform-lead" }, "ann@t.example" = { job = "analyst" } }
keys = { tf = { system = "Terraform" } }
lakes = { lake = { owner = "me@t.example", write_engines = ["Spark"], regenerated = 2026-06-01 } }
attestations.change-review = { by = "me@t.example", date = 2026-06-01 }
attestations.scheduled-check = { by = "me@t.example", date = 2026-06-01 }
"#;

const OVERDUE_GRANT: &str = r#"
temporary.a.holder = "team:readers"
temporary.a.scope = "destination:prod"
temporary.a.role = "View Destination"
temporary.a.until = 2026-06-01T00:00:00Z
temporary.a.reason = "an audit"
"#;

pub struct Case {
    pub account: Account,
    baseline: Account,
    policy: String,
    access: &'static str,
    /// Me, boss and ann, in that order.
    roster: Vec<RosterRow>,
    /// Paid rows: day, `destination/connection/table`, count.
    usage: Vec<(&'static str, &'static str, u64)>,
    lake_losses: Vec<LakeLoss>,
}

fn tidy_account() -> Account {
    let mut account = sample::account();
    account.add_destination("lake").service = Some("managed_data_lake".into());
    account.add_connection("feed", "lake").schema = Some(schema("BLOCK_ALL"));
    let platform = account.add_connection("meta", "prod");
    platform.service = PLATFORM_SERVICE.into();
    platform.account_level = Some(true);
    account.log_services.push(LogService {
        destination: None,
        service: "splunk".into(),
        enabled: true,
    });
    account.add_team("readers", &[("destination:prod", "View Destination")]);
    account.add_user("ann", &[("team:readers", "Team Member")]);
    account.add_key("tf", vec![Rule::new("CONNECTOR", Permit::Read)]);
    account
}

fn schema(on_change: &str) -> Schema {
    Schema {
        on_change: Some(on_change.into()),
        tables: Vec::new(),
    }
}

fn roster_entry(name: &str, groups: &[&str]) -> RosterRow {
    RosterRow {
        addresses: vec![format!("{name}@t.example")],
        groups: groups.iter().map(ToString::to_string).collect(),
        ..RosterRow::default()
    }
}

impl Case {
    pub fn tidy() -> Self {
        let mut usage = Vec::new();
        for day in ["2026-05-01", "2026-05-31", "2026-06-01", "2026-06-14"] {
            for table in ["prod/prod_crm/lead", "dev/dev_crm/case", "lake/feed/click"] {
                usage.push((day, table, 10_000));
            }
        }
        Self {
            account: tidy_account(),
            baseline: tidy_account(),
            policy: POLICY.into(),
            access: "version = 1\nteams.readers.members = ['ann@t.example']",
            roster: vec![
                roster_entry("me", &[]),
                roster_entry("boss", &[]),
                roster_entry("ann", &["readers"]),
            ],
            usage,
            lake_losses: Vec::new(),
        }
    }

    /// The tidy account with this check's problem.
    pub fn spoilt(check: Check) -> Self {
        let mut case = Self::tidy();
        case.spoil(check);
        case
    }

    fn user(&mut self, name: &str) -> &mut User {
        self.account.users.get_mut(&name.into()).unwrap()
    }

    fn key(&mut self) -> &mut Key {
        self.account.keys.get_mut(&"tf".into()).unwrap()
    }

    fn connection(&mut self, name: &str) -> &mut Connection {
        self.account.connections.get_mut(&name.into()).unwrap()
    }

    fn grant_ann(&mut self, scope: &str, role: &str) {
        self.user("ann")
            .grants
            .extend(sample::grants(&[(scope, role)]));
    }

    fn edit_policy(&mut self, old: &str, new: &str) {
        assert!(self.policy.contains(old), "{old}");
        self.policy = self.policy.replace(old, new);
    }

    pub fn add_empty_team_exception(&mut self, subject: &str, expires: &str) {
        let exception = format!(
            "check = 'empty-team', subject = '{subject}', reason = 'r', expires = {expires}"
        );
        self.edit_policy(
            "exceptions = []",
            &format!("exceptions = [{{ {exception} }}]"),
        );
    }

    pub fn inputs(&self) -> Inputs {
        let roster = Roster {
            entries: self.roster.clone(),
            ..Roster::default()
        };
        let mut uses = Uses::since(text::day(ago(90).unwrap()));
        uses.days
            .insert("prod".into(), uses.since.series(1.day()).take(91).collect());
        Inputs {
            uses: Some(Arc::new(uses)),
            usage: Some(Ok(Arc::new(usage(&self.usage)))),
            roster: Some(Arc::new(roster)),
            baseline: Some(Arc::new(self.baseline.clone())),
            access: Some(Ok(Arc::new(AccessFile::parse(self.access).unwrap()))),
            lake_losses: self.lake_losses.clone(),
            ..Inputs::default()
        }
    }

    pub fn findings(&self, check: Check, inputs: &Inputs) -> Vec<Finding> {
        let policy = Policy::parse(&self.policy).unwrap();
        let facts = Facts {
            inputs,
            ..Facts::bare(&self.account, &policy, now())
        };
        facts.check(check)
    }

    /// The status and the subject of each finding.
    pub fn results(&self, check: Check, inputs: &Inputs) -> Vec<(Status, String)> {
        self.findings(check, inputs)
            .into_iter()
            .map(|finding| (finding.status, finding.subject))
            .collect()
    }

    #[expect(clippy::too_many_lines, reason = "one arm for each check")]
    fn spoil(&mut self, check: Check) {
        use Check::*;
        match check {
            LeaverHasAccess => self.edit_policy(
                "cost = {}",
                "left.'ann@t.example' = { at = 2026-06-01T00:00:00Z, by = 'me', id = 'ann' }",
            ),
            DormantUser => self.user("ann").logged_in_at = ago(90),
            StaleInvitation => {
                self.user("ann").invited = true;
                self.user("ann").logged_in_at = None;
            }
            SuspendedUser => self.user("ann").suspended = true,
            TooManyAdmins => {
                let third = self
                    .account
                    .add_user("third", &[("account", ADMINISTRATOR)]);
                third.logged_in_at = ago(0);
                self.grant_ann("account", "Owner");
            }
            TooFewAdmins => self.user("boss").invited = true,
            BreakGlassUnfit => self.user("boss").grants.clear(),
            KeyUnowned => self.edit_policy(r#"system = "Terraform""#, ""),
            KeyPersonal => self.user("ann").has_api_key = Some(true),
            KeyTooBroad | DriftKey => {
                self.key().rules = Some(vec![Rule::new("USER", Permit::Manage)]);
            }
            KeyUnused => self.key().last_used_at = ago(200),
            KeyNeverExpires => self.key().expires_at = None,
            AdminPersonalKey => self.user("boss").has_api_key = Some(true),
            DirectGrant | DriftDirectGrant => self.grant_ann("destination:dev", "View Destination"),
            DirectConnectionGrant => self.grant_ann("connection:feed", "View Connection"),
            TeamSpansDestinations => {
                let grants = [
                    ("destination:prod", "View Destination"),
                    ("destination:dev", "View Destination"),
                ];
                self.account.add_team("wide", &grants);
            }
            DestinationUnlabelled => self.edit_policy(r#"environment = "dev""#, ""),
            SharedEnvironment => {
                self.account.add_connection("shop_dev", "prod");
            }
            AnalystEditsProd | JobExceeded | SpenderUnapproved => {
                self.grant_ann("destination:prod", "Edit Destination");
            }
            AccountRoleEditsProd => self.grant_ann("account", "Account Analyst"),
            AccessUnused => {
                self.grant_ann("destination:prod", "Edit Destination");
                let prod = Scope::Destination("prod".into());
                self.account
                    .set_granted_at(&Holder::User("ann".into()), &prod, ago(200));
            }
            CanCreateConnections => self.grant_ann("destination:prod", "Create Connection"),
            PlatformConnectorOff => self.connection("meta").paused = true,
            LogExportOff => self.account.log_services[0].enabled = false,
            ChangeReviewMissing => self.edit_policy("change-review", "other"),
            ScheduledCheckMissing => self.edit_policy("scheduled-check", "other"),
            NoWrittenRule => self.edit_policy(r#"approvers = ["me@t.example"]"#, "approvers = []"),
            RosterLeft => self.roster[2].status = crate::roster::Status::Gone("Terminated".into()),
            RosterUnknown => self.roster.truncate(2),
            RosterGroups => self.roster[0].groups.push("readers".into()),
            EndDate => self.edit_policy("analyst", "contractor"),
            ManagerAppointsAdmins => {
                self.account
                    .add_team("admins", &[("account", ADMINISTRATOR)]);
                self.grant_ann("team:admins", "Team Manager");
            }
            EmptyTeam => self.user("ann").grants.clear(),
            TeamHoldsNothing => {
                self.account.add_team("readers", &[]);
            }
            DeprecatedRole => self.grant_ann("destination:dev", "Destination Reviewer"),
            KeyShared => self.edit_policy("Terraform", "Terraform, Airflow"),
            KeyRotationOverdue => self.key().updated_at = ago(400),
            KeyExpiring => self.key().expires_at = ago(-3),
            TerraformKeyMissing => self.edit_policy(r#"["tf"]"#, r#"["ann@t.example"]"#),
            ApprovalMissing => self.connection("feed").created_at = ago(2),
            CreatorGone => self.connection("feed").created_by = Some("former".into()),
            ConnectionBroken => self.connection("feed").broken = true,
            OwnerGone => self.edit_policy("{ system =", "{ owner = 'former@t.example', system ="),
            GrantOverdue => self.edit_policy("cost = {}", OVERDUE_GRANT),
            ExceptionExpired => self.add_empty_team_exception("x", "2026-06-14"),
            ReviewOverdue => self.edit_policy("adopted = 2026-06-01", "adopted = 2026-01-01"),
            LakeUnrecorded => self.edit_policy(r#"write_engines = ["Spark"],"#, ""),
            LakeOverdue => self.edit_policy("regenerated = 2026-06-01", "regenerated = 2025-01-01"),
            LakeExposed => self.lake_losses.push(LakeLoss {
                lake: "lake".into(),
                people: vec!["left@t.example".into()],
                day: text::day(now()),
            }),
            CostDominant | CostUnowned => {
                self.usage
                    .push(("2026-05-02", "lake/feed/click", 5_000_000));
            }
            CostJump => self
                .usage
                .push(("2026-06-02", "lake/feed/click", 5_000_000)),
            DuplicateSync => self
                .usage
                .push(("2026-05-02", "prod/prod_crm/click", 1_000)),
            BudgetPassed => self.edit_policy("cost = {}", "cost = { budget = 10 }"),
            CommitmentRunsOut => self.edit_policy(
                "cost = {}",
                "cost.commitment = { amount = 20, start = 2026-01-01, end = 2026-12-31 }",
            ),
            DriftConnection => {
                self.account.add_connection("new", "dev").created_by = Some("ann".into());
            }
            AccessDiffers => self.access = "version = 1\nteams.readers.members = []",
            DriftTeam => {
                let readers = Holder::Team("readers".into());
                let prod = Scope::Destination("prod".into());
                self.account
                    .set_role(&readers, &prod, Some("Manage Destination".into()));
            }
            DriftAdmin => self.grant_ann("account", ADMINISTRATOR),
            DriftSchema => self.connection("feed").schema = Some(schema("ALLOW_ALL")),
        }
    }
}

/// What the finding on the spoilt account should name.
pub fn spoilt_subject(check: Check) -> &'static str {
    use Check::*;
    match check {
        DormantUser
        | LeaverHasAccess
        | StaleInvitation
        | SuspendedUser
        | TooManyAdmins
        | KeyPersonal
        | DirectGrant
        | DriftDirectGrant
        | DirectConnectionGrant
        | AnalystEditsProd
        | AccountRoleEditsProd
        | AccessUnused
        | JobExceeded
        | SpenderUnapproved
        | RosterLeft
        | RosterUnknown
        | EndDate
        | ManagerAppointsAdmins
        | DeprecatedRole
        | TerraformKeyMissing
        | DriftAdmin => "ann@t.example",
        BreakGlassUnfit | AdminPersonalKey => "boss@t.example",
        TooFewAdmins
        | LogExportOff
        | ChangeReviewMissing
        | ScheduledCheckMissing
        | NoWrittenRule
        | ReviewOverdue
        | CommitmentRunsOut
        | BudgetPassed => "Test",
        KeyUnowned | KeyTooBroad | DriftKey | KeyUnused | KeyNeverExpires | KeyShared
        | KeyRotationOverdue | KeyExpiring => "tf",
        TeamSpansDestinations => "wide",
        RosterGroups | DriftTeam | EmptyTeam | TeamHoldsNothing => "readers",
        DestinationUnlabelled => "dev",
        SharedEnvironment | CanCreateConnections => "prod",
        LakeUnrecorded | LakeOverdue | LakeExposed => "lake",
        PlatformConnectorOff => "prod/meta",
        DriftConnection => "dev/new",
        ApprovalMissing | CreatorGone | CostDominant | CostUnowned | CostJump | DuplicateSync
        | DriftSchema | ConnectionBroken => "lake/feed",
        AccessDiffers => "ann@t.example on team readers",
        OwnerGone => "tf",
        GrantOverdue => "readers",
        ExceptionExpired => "x (empty-team)",
    }
}
