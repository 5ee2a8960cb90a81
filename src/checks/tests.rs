//! Every check three ways: on a tidy account, on one with its problem, and without its data.

use strum::IntoEnumIterator;

use super::*;
use crate::{
    account::{
        ADMINISTRATOR, Connection, Gap, Key, LogService, PLATFORM_SERVICE, Permit, Rule, Schema,
        Source, User,
        sample::{self, ago, now},
    },
    cost::tests::usage,
    roster::Entry,
};

const POLICY: &str = r#"
adopted = 2026-06-01
break_glass = ["boss@t.example"]
terraform = ["tf"]
exceptions = []
cost = {}
rules = { create_connections = ["platform-lead"], create_destinations = ["platform-lead"], approvers = ["me@t.example"] }
destinations = { prod = { environment = "prod" }, dev = { environment = "dev" }, lake = { environment = "prod" } }
people = { "me@t.example" = { job = "platform-lead" }, "ann@t.example" = { job = "analyst" } }
keys = { tf = { system = "Terraform" } }
lakes = { lake = { owner = "me@t.example", write_engines = ["Spark"], regenerated = 2026-06-01 } }
attestations.change-review = { by = "me@t.example", date = 2026-06-01 }
attestations.scheduled-check = { by = "me@t.example", date = 2026-06-01 }
"#;

struct Case {
    account: Account,
    baseline: Account,
    policy: String,
    roster: Vec<Entry>,
    usage: Vec<(&'static str, &'static str, u64)>,
    losses: Vec<LakeLoss>,
}

impl Case {
    fn tidy() -> Self {
        let mut account = sample::account();
        account.add_destination("lake").service = Some("managed_data_lake".into());
        account.add_connection("feed", "lake").schema = Some(Schema {
            on_change: Some("BLOCK_ALL".into()),
            tables: Vec::new(),
        });
        let platform = account.add_connection("meta", "prod");
        (platform.service, platform.account_level) = (PLATFORM_SERVICE.into(), Some(true));
        account.log_services.push(LogService {
            destination: None,
            service: "splunk".into(),
            enabled: true,
        });
        account.add_team("readers", &[("destination:prod", "View Destination")]);
        account.add_user("ann", &[("team:readers", "Team Member")]);
        account.add_key("tf", vec![Rule::new("CONNECTOR", Permit::Read)]);
        let entry = |name: &str| Entry {
            addresses: vec![format!("{name}@t.example")],
            groups: Vec::from_iter((name == "ann").then(|| "readers".into())),
            ..Entry::default()
        };
        let days = ["2026-05-01", "2026-05-31", "2026-06-01", "2026-06-14"];
        let tables = ["prod/prod_crm/lead", "dev/dev_crm/case", "lake/feed/click"];
        let usage = days
            .into_iter()
            .flat_map(|day| tables.map(|table| (day, table, 10_000)))
            .collect();
        Self {
            baseline: account.clone(),
            account,
            policy: POLICY.into(),
            roster: ["me", "boss", "ann"].map(entry).into(),
            usage,
            losses: Vec::new(),
        }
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

    fn grant(&mut self, scope: &str, role: &str) {
        self.user("ann")
            .grants
            .extend(sample::grants(&[(scope, role)]));
    }

    fn edit(&mut self, old: &str, new: &str) {
        assert!(self.policy.contains(old), "{old}");
        self.policy = self.policy.replace(old, new);
    }

    fn check_inputs(&self) -> CheckInputs {
        CheckInputs {
            usage: Some(Ok(usage(&self.usage).into())),
            roster: Some(
                Roster {
                    entries: self.roster.clone(),
                    ..Roster::default()
                }
                .into(),
            ),
            baseline: Some(self.baseline.clone().into()),
            lake_losses: self.losses.clone(),
        }
    }

    fn findings(&self, check: Check, inputs: &CheckInputs) -> Vec<(Status, String)> {
        let policy = Policy::parse(&self.policy).unwrap();
        let found = Facts {
            inputs,
            ..Facts::new(&self.account, &policy, now())
        }
        .check(check);
        found
            .into_iter()
            .map(|finding| (finding.status, finding.subject))
            .collect()
    }

    /// The tidy account with this check's problem, and whom the finding should name.
    #[rustfmt::skip]
    fn spoilt(check: Check) -> (Self, &'static str) {
        use Check::*;
        let (mut case, ann, account) = (Self::tidy(), "ann@t.example", "Test");
        let c = &mut case;
        let subject = match check {
            DormantUser => { c.user("ann").logged_in_at = ago(90); ann }
            StaleInvitation => { (c.user("ann").invited, c.user("ann").logged_in_at) = (true, None); ann }
            SuspendedUser => { c.user("ann").suspended = true; ann }
            TooManyAdmins => { c.account.add_user("third", &[("account", ADMINISTRATOR)]).logged_in_at = ago(0); c.grant("account", "Owner"); ann }
            TooFewAdmins => { c.user("boss").invited = true; account }
            BreakGlassUnfit => { c.user("boss").grants.clear(); "boss@t.example" }
            KeyUnowned => { c.edit("system = \"Terraform\"", ""); "tf" }
            KeyPersonal => { c.user("ann").has_api_key = Some(true); ann }
            KeyTooBroad | DriftKey => { c.key().rules = Some(vec![Rule::new("USER", Permit::Manage)]); "tf" }
            KeyUnused => { c.key().last_used_at = ago(200); "tf" }
            KeyNeverExpires => { c.key().expires_at = None; "tf" }
            AdminPersonalKey => { c.user("boss").has_api_key = Some(true); "boss@t.example" }
            DirectGrant | DriftDirectGrant => { c.grant("destination:dev", "View Destination"); ann }
            DirectConnectionGrant => { c.grant("connection:feed", "View Connection"); ann }
            TeamSpansDestinations => { c.account.add_team("wide", &[("destination:prod", "View Destination"), ("destination:dev", "View Destination")]); "wide" }
            DestinationUnlabelled => { c.edit("environment = \"dev\"", ""); "dev" }
            SharedEnvironment => { c.account.add_connection("shop_dev", "prod"); "prod" }
            AnalystEditsProd | JobExceeded | SpenderUnapproved => { c.grant("destination:prod", "Edit Destination"); ann }
            CanCreateConnections => { c.grant("destination:prod", "Create Connection"); "prod" }
            PlatformConnectorOff => { c.connection("meta").paused = true; "prod/meta" }
            LogExportOff => { c.account.log_services[0].enabled = false; account }
            ChangeReviewMissing => { c.edit("change-review", "other"); account }
            ScheduledCheckMissing => { c.edit("scheduled-check", "other"); account }
            NoWrittenRule => { c.edit("approvers = [\"me@t.example\"]", "approvers = []"); account }
            RosterLeft => { c.roster[2].gone = Some("Terminated".into()); ann }
            RosterUnknown => { c.roster.pop(); ann }
            RosterGroups => { c.roster[0].groups.push("readers".into()); "readers" }
            EndDate => { c.edit("\"analyst\"", "\"contractor\""); ann }
            ManagerAppointsAdmins => { c.account.add_team("admins", &[("account", ADMINISTRATOR)]); c.grant("team:admins", "Team Manager"); ann }
            EmptyTeam => { c.user("ann").grants.clear(); "readers" }
            DeprecatedRole => { c.grant("destination:dev", "Destination Reviewer"); ann }
            KeyShared => { c.edit("\"Terraform\"", "\"Terraform, Airflow\""); "tf" }
            KeyRotationOverdue => { c.key().updated_at = ago(400); "tf" }
            KeyExpiring => { c.key().expires_at = ago(-3); "tf" }
            TerraformKeyMissing => { c.edit("[\"tf\"]", "[\"ann@t.example\"]"); ann }
            ApprovalMissing => { c.connection("feed").created_at = ago(2); "lake/feed" }
            CreatorGone => { c.connection("feed").created_by = Some("former".into()); "lake/feed" }
            ExceptionExpired => { c.edit("exceptions = []", "exceptions = [{ check = \"empty-team\", subject = \"x\", reason = \"r\", expires = 2026-06-14 }]"); "x (empty-team)" }
            ReviewOverdue => { c.edit("adopted = 2026-06-01", "adopted = 2026-01-01"); account }
            LakeUnrecorded => { c.edit("write_engines = [\"Spark\"],", ""); "lake" }
            LakeOverdue => { c.edit("regenerated = 2026-06-01", "regenerated = 2025-01-01"); "lake" }
            LakeExposed => { c.losses.push(LakeLoss { lake: "lake".into(), people: vec!["left@t.example".into()], day: text::day(now()) }); "lake" }
            CostDominant | CostUnowned => { c.usage.push(("2026-05-02", "lake/feed/click", 5_000_000)); "lake/feed" }
            CostJump => { c.usage.push(("2026-06-02", "lake/feed/click", 5_000_000)); "lake/feed" }
            DuplicateSync => { c.usage.push(("2026-05-02", "prod/prod_crm/click", 1_000)); "lake/feed" }
            BudgetPassed => { c.edit("cost = {}", "cost = { budget = 10 }"); account }
            DriftConnection => { c.account.add_connection("new", "dev").created_by = Some("ann".into()); "dev/new" }
            DriftAdmin => { c.grant("account", ADMINISTRATOR); ann }
            DriftSchema => { c.connection("feed").schema.as_mut().unwrap().on_change = Some("ALLOW_ALL".into()); "lake/feed" }
        };
        (case, subject)
    }
}

#[test]
fn no_check_fires_on_a_tidy_account() {
    let case = Case::tidy();
    for check in Check::all() {
        assert_eq!(case.findings(check, &case.check_inputs()), [], "{check}");
    }
}

#[test]
fn each_check_fires_on_its_problem_and_names_it() {
    for check in Check::all() {
        let (case, subject) = Case::spoilt(check);
        assert_eq!(
            case.findings(check, &case.check_inputs()),
            [(Status::Open, subject.into())],
            "{check}"
        );
    }
}

#[test]
fn no_check_passes_when_a_source_of_its_data_is_missing() {
    for check in Check::all() {
        for source in check.about().needs.iter().chain(&check.about().uses) {
            let mut case = Case::tidy();
            case.account
                .gaps
                .insert(*source, Gap::Failed("refused".into()));
            let found = case.findings(check, &case.check_inputs());
            assert!(
                found.iter().any(|(status, _)| *status == Status::Unknown),
                "{check} without {source}: {found:?}"
            );
        }
    }
}

#[test]
fn a_check_of_the_policy_alone_answers_with_nothing_read() {
    for check in Check::all().filter(|check| check.about().needs.is_empty()) {
        let (mut case, _) = Case::spoilt(check);
        case.account.gaps = Source::iter()
            .map(|source| (source, Gap::Failed("refused".into())))
            .collect();
        assert_eq!(
            case.findings(check, &CheckInputs::default())[0].0,
            Status::Open,
            "{check}"
        );
    }
}

#[test]
fn a_check_is_not_run_without_its_file_and_is_unknown_if_the_usage_failed() {
    let failed = CheckInputs {
        usage: Some(Err("the warehouse is asleep".into())),
        ..CheckInputs::default()
    };
    for check in Check::all().filter(|check| check.about().asks.is_some()) {
        let (case, _) = Case::spoilt(check);
        assert_eq!(case.findings(check, &CheckInputs::default()), [], "{check}");
        let unknown =
            (check.about().asks == Some(Input::Usage)).then(|| (Status::Unknown, "Test".into()));
        assert_eq!(
            case.findings(check, &failed),
            Vec::from_iter(unknown),
            "{check}"
        );
    }
}

#[test]
fn an_exception_holds_through_its_last_day() {
    for (last, status) in [
        ("2026-06-15", Status::Excepted),
        ("2026-06-14", Status::Open),
    ] {
        let (mut case, subject) = Case::spoilt(Check::EmptyTeam);
        case.edit(
            "exceptions = []",
            &format!(
                "exceptions = [{{ check = \"empty-team\", subject = \"READERS\", reason = \"r\", expires = {last} }}]"
            ),
        );
        assert_eq!(
            case.findings(Check::EmptyTeam, &CheckInputs::default()),
            [(status, subject.into())]
        );
    }
}
