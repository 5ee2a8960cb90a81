//! Seeded stories of untidy companies of any size, with squads that never got a team and one-off
//! favours. Everyone in them is fictional.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

const GIVEN_NAMES: [&str; 20] = [
    "Ada", "Ben", "Cara", "Dov", "Eli", "Fay", "Gil", "Hana", "Ivo", "June", "Kai", "Lior", "Mae",
    "Nils", "Ona", "Paz", "Rui", "Sol", "Tove", "Uri",
];
const FAMILY_NAMES: [&str; 10] = [
    "Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Oak", "Pine", "Yew",
];
const DESTINATIONS: [&str; 12] = [
    "Warehouse_PROD",
    "analytics_dev",
    "Finance_DW",
    "product_events_prod",
    "mktg_prd",
    "sandbox_jan",
    "Support_Live",
    "staging2",
    "old_redshift",
    "finance_test",
    "HR_prod",
    "growth_experiments_dev",
];
const TEAMS: [&str; 7] = [
    "Analysts",
    "Data Engineering",
    "Finance",
    "Marketing Ops",
    "Platform Admins",
    "Product",
    "Support",
];
const SERVICES: [&str; 6] = [
    "salesforce",
    "stripe",
    "hubspot",
    "zendesk",
    "jira",
    "netsuite",
];
const VIEW: &str = "View Destination";
const EDIT: &str = "Edit Destination";
const ROLES: [&str; 6] = [
    VIEW,
    VIEW,
    "Create Connection",
    EDIT,
    EDIT,
    "Manage Destination",
];
const DOMAIN: &str = "northwind.example";

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum CompanyKind {
    Teams,
    Scim,
    NoTeams,
}

pub struct Company {
    pub story: String,
    /// It gives the leavers' last days, and a few people's jobs.
    pub policy: String,
    /// Their addresses.
    pub leavers: Vec<String>,
}

struct Maker {
    rng: Rng,
    /// The first is the caller.
    people: Vec<String>,
    destinations: Vec<String>,
    story: Value,
    notes: BTreeMap<String, Value>,
    leavers: Vec<String>,
}

/// The list's own names, and then the same with a number.
fn nth_name(names: &[&str], n: usize, separator: char) -> String {
    match n / names.len() {
        0 => names[n].to_owned(),
        round => format!("{}{separator}{}", names[n % names.len()], round + 1),
    }
}

impl Company {
    pub fn generate(seed: u64, size: usize, kind: CompanyKind) -> Result<Self, toml::ser::Error> {
        let mut maker = Maker {
            rng: Rng::with_seed(seed),
            people: Vec::new(),
            destinations: (0..(size / 12).clamp(2, 40))
                .map(|n| nth_name(&DESTINATIONS, n, '_'))
                .collect(),
            story: json!({"id": "northwind", "name": "Northwind", "domain": DOMAIN}),
            notes: BTreeMap::new(),
            leavers: Vec::new(),
        };
        maker.add_people(size.max(3));
        maker.add_destinations();
        maker.add_direct_roles();
        if kind == CompanyKind::NoTeams {
            maker.story["habits"]["refuse"]["teams"] = json!(403);
        } else {
            maker.add_teams();
        }
        maker.story["habits"]["scim"] = json!(kind == CompanyKind::Scim);
        let syncs = format!("CONNECTOR MANAGE {}", maker.destinations[0]);
        maker.story["keys"] = json!({
            "airflow": {"rules": [syncs], "added": 200, "used": 0, "expires_in": 160},
            "temp_key": {"rules": ["USER MANAGE", "DESTINATION MANAGE"], "added": 400, "used": 300},
        });
        let airflow =
            json!({"system": "Airflow", "owner": format!("{}@{DOMAIN}", maker.people[0])});
        let policy = json!({"people": maker.notes, "keys": {"airflow": airflow}});
        Ok(Self {
            story: toml::to_string(&maker.story)?,
            policy: toml::to_string(&policy)?,
            leavers: maker.leavers,
        })
    }
}

impl Maker {
    /// Anyone but the caller.
    fn someone(&mut self) -> String {
        self.people[self.rng.usize(1..self.people.len())].clone()
    }

    fn several(&mut self, count: usize) -> Vec<String> {
        self.rng
            .choose_multiple(self.people[1..].iter().cloned(), count)
    }

    fn somewhere(&mut self) -> String {
        self.destinations[self.rng.usize(..self.destinations.len())].clone()
    }

    fn some_role(&mut self) -> &'static str {
        ROLES[self.rng.usize(..ROLES.len())]
    }

    fn add_people(&mut self, size: usize) {
        for n in 0..size {
            let given = GIVEN_NAMES[n % GIVEN_NAMES.len()];
            let family = nth_name(&FAMILY_NAMES, n / GIVEN_NAMES.len(), '-');
            let login = format!("{given}.{family}").to_lowercase();
            let mut user =
                json!({"name": format!("{given} {family}"), "login": self.rng.i64(0..45)});
            let luck = if n < 2 { 100 } else { self.rng.usize(..100) };
            match luck {
                0..6 => user["login"] = json!(self.rng.i64(100..400)),
                6 => user["is"] = json!(["suspended"]),
                7..10 => {
                    if self.rng.bool() {
                        user["is"] = json!(["key"]);
                    }
                    let address = format!("{login}@{DOMAIN}");
                    self.notes
                        .insert(address.clone(), json!({"end_date": "2024-01-31"}));
                    self.leavers.push(address);
                }
                10..12 => user["role"] = json!("Account Analyst"),
                _ => {}
            }
            if n < 2 || self.rng.usize(..100) < 4 {
                user["role"] = json!("Account Administrator");
            }
            self.story["users"][&login] = user;
            self.people.push(login);
        }
        self.story["caller"] = json!(self.people[0]);
    }

    fn add_destinations(&mut self) {
        for name in self.destinations.clone() {
            let mut connections = json!({});
            for service in self.rng.choose_multiple(SERVICES, 5) {
                connections[service] = json!({
                    "by": self.someone(),
                    "added": self.rng.i64(30..700),
                    "mar": self.rng.u64(1_000..400_000),
                });
            }
            let config = json!({"host": "northwind.snowflake.example", "database": name});
            self.story["destinations"][name] =
                json!({"service": "snowflake", "config": config, "connections": connections});
        }
    }

    /// Two thirds of them are held by squads, and the rest were favours.
    fn add_direct_roles(&mut self) {
        let total = (self.people.len() * 2 / 5).max(2);
        let mut given = 0;
        while given < total {
            let size = if given < total * 2 / 3 {
                self.rng.usize(4..11)
            } else {
                1
            };
            let destination = self.somewhere();
            let role = self.some_role();
            for person in self.several(size) {
                self.story["users"][person]["on"][&destination] = json!(role);
                given += 1;
            }
        }
    }

    /// Each person is in at most one. The analysts can edit prod, and one of them sits in Finance.
    fn add_teams(&mut self) {
        let size = self.people.len();
        let mut unplaced = self.several(size);
        self.rng.shuffle(&mut unplaced);
        for n in 0..(size / 20).clamp(1, 30) {
            let name = nth_name(&TEAMS, n, ' ');
            let mut team = json!({});
            let head_count = match name.as_str() {
                "Analysts" => size / 4,
                "Platform Admins" => 2,
                _ => self.rng.usize(6..20),
            };
            let members = unplaced.split_off(unplaced.len().saturating_sub(head_count.max(2)));
            for _ in 0..self.rng.usize(1..4) {
                let destination = self.somewhere();
                team["on"][destination] = json!(self.some_role());
            }
            match (name.as_str(), members.first()) {
                ("Analysts", _) => team["on"][&self.destinations[0]] = json!(EDIT),
                ("Platform Admins", _) => team = json!({"role": "Account Administrator"}),
                ("Finance", Some(first)) => {
                    self.notes
                        .entry(format!("{first}@{DOMAIN}"))
                        .or_insert(json!({"job": "analyst"}));
                }
                _ => {}
            }
            team["members"] = json!(members);
            self.story["teams"][name] = team;
        }
    }
}
